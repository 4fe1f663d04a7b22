import { armor, Encrypter } from "age-encryption";

const FORMAT = 1;

/** The name is sealed with the value, so that one secret cannot be passed off as another. */
export async function seal(name: string, value: string, recipients: string[]) {
  const encrypter = new Encrypter();
  for (const key of recipients) encrypter.addRecipient(key);
  return armor.encode(await encrypter.encrypt(JSON.stringify({ format: FORMAT, name, value })));
}
