import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { Masks } from "../../../src/fusion/text/masks.ts";
import { valuesIn } from "../../../src/workspace/secrets/values.ts";

function masked(file: string, content: string, output: string): string {
  const masks = new Masks();
  for (const [name, value] of valuesIn(file, content)) masks.add(name, value);
  return masks.mask(output).replace(/\[masked secret .*?\]/g, "*");
}

describe("the values of a secret file", () => {
  const V = "Zq81mWx7Lp42";
  const cases: [file: string, content: string, printed: string, shown?: string][] = [
    [".env", `ANYTHING=${V}`, V],
    [".env", `export  A = '${V}'  # note\r\n`, V],
    [".env", `A=${V} # note`, `${V} # note`, "* # note"],
    [".env", `# OLD_KEY=${V}`, V],
    [".env", "DB_PASSWORD=dragon", "dragon dragonfly", "* dragonfly"],
    [".env", "DB_PASSWORD=hunter2#more", "hunter2#more hunter2", "* *"],
    [".env", "PIN=482913", "482913"],
    [".env", 'SECRET="two words \\"here\\""', 'two words "here"'],
    [".env", "PASSWORD=a/b c+d&e9", "a%2Fb%20c%2Bd%26e9"],
    [".env", "PHRASE=`correct horse battery staple`", "correct horse battery staple"],
    [".env", `A="never closed\nB_KEY=${V}\nC="x"`, V],
    [".env", `KEY="first-${V}\nsecond-${V}"`, `first-${V}\nsecond-${V}`, "*\n*"],
    [".env", `KEY=\${PREFIX}${V}`, `live_${V}`, "live_*"],
    [".env", "URL=postgres://app:p%40ssw0rd@db:5432/app", "p@ssw0rd p%40ssw0rd db:5432", "* * db:5432"],
    [".env", "URL=postgres://app:ab/cd+Ef12@db/app", "app:ab/cd+Ef12@db", "app:*@db"],
    [".env", "URL=postgres://app:$ecretPw12@db/app", "app:$ecretPw12@db", "app:*@db"],
    [
      ".env",
      "HOOK_URL=https://example.com/550e8400-e29b-41d4-a716-446655440000",
      "550e8400-e29b-41d4-a716-446655440000",
    ],
    [
      ".env",
      `REMOTE=https://${V}:x@myapplicationservice.example.com/a`,
      `${V} myapplicationservice.example.com`,
      "* myapplicationservice.example.com",
    ],
    [".env", "URL=redis://me:pw1@db", "redis://me:pw1@db", "redis://*@db"],
    [".env", `HOOK_URL=https://hooks.example.com/services/T0/${V}${V}`, `/T0/${V}${V}`, "/T0/*"],
    [".env", "API_URL=https://example.com/?token=abc123xy&page=1", "abc123xy"],
    [".env", "CONNECTION=Server=db;User Id=sa;Password=Tr0ub4dor;", "Tr0ub4dor"],
    [".env", `ACCOUNT={"id":"a","api_key":"${V}"}`, V],
    [".env", `ACCOUNT='{"id":"a","api_key":"${V}"}'`, V],
    ["secrets.json", `{"db":{"user":"app","port":5432,"password":"${V}"}}`, `app ${V}`, "app *"],
    ["secrets.yaml", `kind: Secret\ndata:\n  token: ${V}\n  other: |\n    x${V}\n`, `Secret ${V} x${V}`, "Secret * *"],
    ["prod.tfvars", `db_password = "${V}"`, V],
    ["master.key", "0f3a9c1b7e5d4a6f8b2c0d9e1f3a5b7c\n", "0f3a9c1b7e5d4a6f8b2c0d9e1f3a5b7c"],
    ["credentials", `[default]\naws_secret_access_key = ${V}/x+y`, `${V}/x+y`],
    [".netrc", `machine example.com login me password ${V}`, V],
    [".npmrc", `//registry.example.com/:_authToken=${V}`, V],
    ["listed.py", `API_TOKEN = "${V}"`, V],
    ["listed.json", `{"id":"a${V}","token":"b${V}"}`, `a${V} b${V}`, `a${V} *`],
  ];
  for (const [file, content, printed, shown = "*"] of cases)
    it(`${file}: ${JSON.stringify(content)}`, () => assert.equal(masked(file, content, printed), shown));

  it("masks each line of a private key, however it was stored", () => {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const pem = String(privateKey.export({ type: "pkcs8", format: "pem" }));
    const stored = {
      "a.pem": pem,
      ".env": `KEY=${JSON.stringify(pem)}`,
      "service-account.json": JSON.stringify({ private_key: pem }),
    };
    for (const [file, content] of Object.entries(stored))
      assert.equal(
        masked(file, content, pem),
        "-----BEGIN PRIVATE KEY-----\n*\n*\n*\n-----END PRIVATE KEY-----\n",
        file,
      );
  });

  const ordinary: [file: string, content: string][] = [
    [".env", "AUTH_STRATEGY=session\nAUTH_METHOD=bearer\nTOKEN_ISSUER=my-app-name\nOAUTH_SCOPE=profile"],
    [".env", "PARTITION_KEY=userId\nBYPASS_CACHE=always\nPASSPORT_LOGIN=google\nTOKENIZER=standard"],
    [".env", "S3_BUCKET=my-company-user-uploads\nQUEUE=OrderProcessingQueue\nNODE_OPTIONS=--max-old-space-size=4096"],
    [".env", "A_URL=https://raw.githubusercontent.com/a\nB_URL=http://localhost:3000/@vite/client"],
    [".env", "URL=postgres://app:$DB_PASSWORD@db/app"],
    ["package-lock.json", '{"js-tokens":"^4.0.0","jsonwebtoken":"^9.0.2 || ~8.5.1"}'],
    ["listed.ts", 'password: string;\nkey: Uint8Array;\nconst token = getToken();\nconst KEY = "session";'],
  ];
  for (const [file, content] of ordinary)
    it(`takes nothing from ${file}: ${JSON.stringify(content)}`, () => assert.deepEqual(valuesIn(file, content), []));

  it("leaves everyday settings alone", () => {
    const settings = `DEBUG=true HOST=localhost PORT=3000 NODE_ENV=development DB_USER=postgres DB_PASSWORD=postgres
      API_URL=http://localhost:3000/api AUTH_URL=https://auth.example.com DB=postgres://postgres:postgres@localhost/app
      AWS_REGION=us-east-1 MODEL=claude-3-5-sonnet-20241022 APP_NAME=my-cool-app BIND=127.0.0.1 MAX_TOKENS=100000
      TLS_KEY=./certs/server.key API_KEY=your-api-key-here SECRET=changeme TOKEN=xxxxxxxx OTHER_KEY=\${API_KEY}
      TZ=Europe/Berlin LOG_LEVEL=verbose KEYCLOAK_REALM=master FROM=noreply@example.com SOME_LONG_NAME_2=`;
    assert.deepEqual(valuesIn(".env", settings.replace(/\s+/g, "\n")), []);
  });
});
