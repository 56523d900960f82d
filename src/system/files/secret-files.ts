import { isWithinCredentials } from "./credentials.ts";

const SECRET_NAME =
  /^(\.env([._-].+)?|.+\.env|\.envrc|\.dev\.vars|\.htpasswd|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|\.?(credentials|secrets?)\.(json|ya?ml|toml)|service[-_]?account.*\.json|.+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate))$/i;
const SAMPLE_NAME = /(^|[._-])(example|sample|template|dist|defaults)([._-]|$)/i;

/** By its name alone: `.env`, a key file and their like, but not a sample such as `.env.example`. */
export function isSecretFile(path: string): boolean {
  const name = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
  return (SECRET_NAME.test(name) && !SAMPLE_NAME.test(name)) || isWithinCredentials(path);
}
