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
  const P = "S3cret!pw";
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
    [".env", `DATABASE_URL=app:${P}@tcp(127.0.0.1:3306)/app?parseTime=true`, `app:${P}@tcp(127`, "app:*@tcp(127"],
    [".env", 'MYSQL="app:p@ss:w/0rd@unix(/run/mysql.sock)/app?as=a@b.example"', "p@ss:w/0rd"],
    [".env", `DB_DSN=app:${P}@/app`, P],
    [".env", `REDIS_URL=:${P}@cache`, P],
    [".env", `SMTP_URL=me@example.com:${P}@mail.example.com:587`, P],
    [".env", "SPRING_DATASOURCE_URL=jdbc:oracle:thin:scott/Tiger2024@db:1521/x", "Tiger2024 db:1521", "* db:1521"],
    [".env", "DB_URL=jdbc:oracle:thin:scott/tiger@//db/x", "scott/tiger@//db", "*@//db"],
    [".env", 'DB_URL=jdbc:oracle:oci:scott/"Ti@ger24"@(DESCRIPTION=(ADDRESS=(HOST=db)))', "Ti@ger24"],
    [".env", "ORACLE_CONNECT=scott/Tiger2024@ORCL", "Tiger2024"],
    ["listed.yaml", `run: migrate --to app:${P}@tcp(db)/app`, P],
    ["secrets.yaml", "password: |\n  Tr0ub4dor&3xyz\nhost: example", "Tr0ub4dor&3xyz host: example", "* host: example"],
    [
      "secrets.yaml",
      `db:\r\n  - password: !!str >- # note\r\n\r\n      ${P} #1\r\n      b${P}`,
      `${P} #1 b${P}`,
      "* *",
    ],
    ["secrets.yaml", `app.yaml: |\n  port: 80\n  password: |2-\n    a: ${P}\n`, `a: ${P}`],
    ["secrets.yaml", `password:\n  ${P}\nuser: app`, P],
    ["secrets.yaml", `passwords:\n  - a${P} # old\n\n  # new\n  - "b${P}"\n`, `a${P} b${P}`, "* *"],
    ["secrets.yaml", `users:\n- passwords: &all\n  - ${P}\n`, P],
    ["secrets.yaml", `passwords: [a${P}, 'b, ${P}']`, `a${P} b, ${P}`, "* *"],
    ["secrets.json", JSON.stringify({ passwords: [`a]${P}`, `b"${P}`] }, null, 2), `a]${P} b"${P}`, "* *"],
    ["secrets.json", JSON.stringify({ db: [{ passwords: [P] }] }), P],
    ["secrets.json", `{"password":\n"a${P}",\n"tokens":\n[\n"b${P}"]}`, `a${P} b${P}`, "* *"],
    ["secrets.toml", `password = """\na${P}\n"""\ntokens = [ # it's new\n  'b${P}',\n]`, `a${P} b${P}`, "* *"],
    [
      "prod.tfvars",
      `password = <<-EOT\n  ${P}\n  EOT\nmodule "other"`,
      `${P} <<-EOT module "other"`,
      '* <<-EOT module "other"',
    ],
    ["prod.tfvars", `anything = <<EOF\n${P}\nEOF`, P],
    ["listed.properties", `db.password=\\\n  ${P}`, P],
    ["listed.ts", `const TOKEN =\n  "a${P}";\nconst PASSWORDS = ["b${P}"];`, `a${P} b${P}`, "* *"],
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
    ["listed.py", "for key in keys:\n    show2(key)\ntokens = [first1, second2]"],
    [".env", "HELP_URL=mailto:support@example.com\nCALL_URI=sip:reception@pbx:5060\nDB_URL=app:$DB_PASSWORD@tcp(db)/a"],
    [".env", "API_KEY=\n  PORT=3000\nTOKEN=\n\n# Ask the team for it\n[section]"],
    ["listed.yaml", "uses: actions/checkout@v4\ndb: library/mariadb11@sha256:12ab\nalias: npm:string-width@4.2.0"],
    ["secrets.yaml", "secrets:\n  - name: first\n  - PORT=3000\nzones:\n  - us-east-1a\ntoken:\n  ttl: 3600"],
    ["prod.tfvars", 'cidrs = ["10.0.0.0/16"]\nscript = <<EOF\napt-get install --yes build-essential\nEOF'],
  ];
  for (const [file, content] of ordinary)
    it(`takes nothing from ${file}: ${JSON.stringify(content)}`, () => assert.deepEqual(valuesIn(file, content), []));

  it("reads large files of unfinished values", () => {
    const pieces = [
      "a: |\n ",
      "a:\n",
      "a=<<E\n",
      "a=[",
      "a=['",
      'a="""',
      "a:b@",
      "a/",
      " ",
      "\n",
      " \n",
      "- ",
      "@a",
      "#",
    ];
    for (const start of ["key: ", "key:\n ", "key: |\n ", "key=[", "DB_URL=a:"])
      for (const piece of pieces) valuesIn("secrets.yaml", start + piece.repeat(50_000 / piece.length));
  });

  it("leaves everyday settings alone", () => {
    const settings = `DEBUG=true HOST=localhost PORT=3000 NODE_ENV=development DB_USER=postgres DB_PASSWORD=postgres
      API_URL=http://localhost:3000/api AUTH_URL=https://auth.example.com DB=postgres://postgres:postgres@localhost/app
      AWS_REGION=us-east-1 MODEL=claude-3-5-sonnet-20241022 APP_NAME=my-cool-app BIND=127.0.0.1 MAX_TOKENS=100000
      TLS_KEY=./certs/server.key API_KEY=your-api-key-here SECRET=changeme TOKEN=xxxxxxxx OTHER_KEY=\${API_KEY}
      TZ=Europe/Berlin LOG_LEVEL=verbose KEYCLOAK_REALM=master FROM=noreply@example.com SOME_LONG_NAME_2=`;
    assert.deepEqual(valuesIn(".env", settings.replace(/\s+/g, "\n")), []);
  });
});
