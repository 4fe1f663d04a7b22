import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { armor, Decrypter } from "age-encryption";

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
