import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { armor, Decrypter } from "age-encryption";

export type Files = Record<string, string>;

/** Writes each text to its path below a folder. One that starts with `#!` is made executable. */
export function writeFiles(folder: string, files: Files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** The bytes of every file below a folder, as one Latin-1 text. */
export function everythingIn(folder: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((file) => readFileSync(join(file.parentPath, file.name), "latin1"))
    .join("\n");
}

/** Opens the age file in a text, or in a string of its JSON, with another implementation than the installer's. */
export function unseal(text: string, passphrase: string) {
  const [sealed] = /-----BEGIN AGE ENCRYPTED FILE-----.*?-----END AGE ENCRYPTED FILE-----/s.exec(text);
  const decrypter = new Decrypter();
  decrypter.addPassphrase(passphrase);
  return decrypter.decrypt(armor.decode(sealed.replaceAll("\\n", "\n")), "text");
}
