import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { readConfig } from "../../../src/fusion/model/settings.ts";
import { meansTheSameOnWindows } from "../../../src/workspace/permissions/commands.ts";
import { PermissionRules } from "../../../src/workspace/permissions/rules.ts";
import { tempDir } from "../../support/temp.ts";
import { git, itOnPosix, Project } from "../project.ts";
import { on, policyOf, run } from "./support.ts";

const FILES = {
  "a.txt": "a\n",
  "src/b.ts": "b\n",
  ".env": "API_KEY=made-up\n",
  ".env.example": "",
  ".gitignore": ".env",
};

function repository() {
  const project = new Project(FILES);
  git(project.root, "init");
  return project;
}

/** One command to a line, or several with two spaces between them. */
const each = (text: TemplateStringsArray, ...values: string[]) =>
  String.raw(text, ...values)
    .trim()
    .split(/\s{2,}/);

describe("commands in auto, without a sandbox", () => {
  itOnPosix("are free when they only read the workspace", async () => {
    const project = repository();
    const policy = policyOf(project);
    await policy.gives(
      "allow",
      each`
      ls  ls -la src  cat a.txt src/*.ts  cat .env.example  ls -l .env  wc -l < a.txt  head -5 a.txt | tail -n +2
      cd ${project.root} && grep -rn "b\|other" . --include=*.{ts,js} 2>/dev/null | sort -u | uniq -c
      cd src && cat ../a.txt  (cd src; ls); cat a.txt  grep -A3 -e /etc a.txt  grep -rl API_KEY .  rg -n 'fn\s+\w+' -t ts
      grep -r API_KEY src  grep -r API_KEY --include='*.ts' .  find . -name '*.ts' -not -path './x/*'
      sed -n '1,5p;/a/,/b/p' a.txt  sed 's|a|b|g' a.txt  awk -F: 'NR>=1 {print $1}' a.txt  jq .name a.txt
      git status --short  git --no-pager log --oneline -5  git -C src diff -U1 HEAD~1 -- b.ts  git branch -a
      git show HEAD:a.txt  echo "at $(git rev-parse HEAD)" $?  [ -f a.txt ] && echo yes || echo no
      if test -d src; then ls src; fi  timeout 5 ls  env LC_ALL=C sort a.txt  bash -c 'ls src'  ls # ; rm a.txt
    `,
    );
    assert.deepEqual(await policy.judge(run("cat <<'END'\n$(rm a.txt)\nEND")), { type: "allow", by: "reading" });
  });

  itOnPosix("ask when an option, a redirection or an expansion could write or run something", async () => {
    await policyOf(repository()).gives("ask", [
      ...each`
        find . -exec rm {} +  find . -delete  find . -fprint x  sed -i s/a/b/ a.txt  sed -ni p a.txt  sed --in-pl p a.txt
        sed 'w x' a.txt  sed 's/a/b/w x' a.txt  sed 's/a/ls/e' a.txt  sed '1r ../x' a.txt  sed 's/[/]/g;#/w x' a.txt
        sort -o x a.txt  sort -uo x a.txt  sort --out=x a.txt  sort --compress-program=x a.txt  uniq a.txt x  tree -Lo 1 x
        rg --pre x a  rg -z a  awk 'BEGIN{system("x")}'  awk '{print > "x"}' a.txt  jq -n env  file -C  tail -f a.txt
        git -c core.pager=x log  git diff --output=x  git log -S --output=x  git diff --ext-diff  git grep -O a
        git branch x  git branch -D x  git branch -uno  git tag v1  git stash  git remote add a b  git --git-dir=x log
        ls > x  ls >> x  ls &> x  ls >& x  ls <> x  ls 2> x  { ls; } > x  > x  ls | tee x  ls | xargs cat  ls {fd}>/dev/null
        ls $(rm x)  echo "$(rm x)"  cat <(rm x)  cat $(echo a.txt)  echo $HOME  cat "$X"  echo $((x))  [[ x -eq 1 ]]
        PATH=. ls  PATH=.; ls  for PATH in .; do ls; done  env GIT_DIR=x git log  export A=1  ls() { rm x; }; ls
        printf -v PATH .  test -v 'a[$(rm x)]'  ./ls  src/cat  l?  sh -c 'ls &>/dev/null rm x'  bash -c 'rm x'  ls )  echo "a
      `,
      "cat <<END\n$(rm a.txt)\nEND",
      "echo `rm x`",
      "echo \u0024{x:=1} \u0024{x@P}",
    ]);
  });

  itOnPosix("ask when a path, a link, a glob or a cd leaves the workspace", async () => {
    const [project, outside] = [repository(), tempDir({ x: "", "deep/y": "" })];
    symlinkSync(join(outside, "deep"), project.path("src/out"));
    project.write({ "odd/--pre=x": "" });
    await policyOf(project).gives(
      "ask",
      each`
      cat ${outside}/x  cat ../x  ls ~  ls ~root  ls ..  ls .*  cat {a.txt,../x}  cat < ../x  cat src/out/y  cat src/out/../x
      cat src/*/y  grep -R a src  grep -e a ../x  grep -f ../x a.txt  diff src odd  find .. -name x  git -C .. status
      git diff ../x a.txt  cd; ls  cd -; ls  cd ..; ls  cd src/out && ls  cd src && cat out/y  cd none; cat ../a.txt
      while cd src; do cat ../a.txt; done  cd odd && rg a *
    `,
    );
  });

  itOnPosix("ask before they could print a secret file", async () => {
    const project = repository();
    symlinkSync(".env", project.path("notes"));
    project.write({ "keys/id_rsa": "PRIVATE KEY" });
    const commands = each`
      cat .env  cat .e"n"v  cat .en*  head notes  cat < .env  grep KEY .env  sed -n p src/../.env  git show HEAD:.env
      grep -r api_key -i .  grep -r . .  grep -rv zzz .  grep -rE 'zzz|made' .  grep -rE 'API_KEYS?' .  cat keys/*  rg PRIVATE
    `;
    await policyOf(project).asks(/may hold secrets/, ...commands.map((command) => run(command)));
  });

  itOnPosix("ask when the repository makes git run programs", async () => {
    for (const key of ["core.fsmonitor", "diff.external", "diff.x.textconv", "filter.x.clean", "include.path"]) {
      const project = repository();
      git(project.root, "config", key, "x");
      await policyOf(project).asks(/run other programs/, run("git status"), run("cd src && git diff"));
    }
    const project = repository();
    git(project.root, "init", "--bare", "bare");
    git(project.root, "init", "inner");
    git(project.path("inner"), "commit", "--allow-empty", "-m", "first");
    git(project.root, "add", "inner");
    await policyOf(project).allows(run("git status"));
    await policyOf(project).asks(/repository of its own/, run("git -C bare log"));
    git(project.path("inner"), "config", "core.fsmonitor", "x");
    await policyOf(project).asks(/run other programs/, run("git status"));
  });

  it("keep, on Windows, to what PowerShell and bash read alike", () => {
    const alike = ['grep -rn "a\\|b" src | head -5', "cat 'a b.txt'"];
    const others = [
      'cat "a\\"; rm x; \\""',
      "cat a,../b",
      "cat env:KEY",
      "echo (rm x)",
      "echo 'a’; rm x; ‘'",
      "cat ..\\x",
    ];
    assert.deepEqual([...alike, ...others].filter(meansTheSameOnWindows), alike);
  });
});

describe("prefix rules", () => {
  const offers: [command: string, prefixes?: string[]][] = [
    ["cd src && CI=1 npm run build -- --watch 2>&1 | tail -5", ["npm run build"]],
    ["git add -A && git commit -m \"$(cat <<'END'\nMend it\nEND\n)\"", ["git add", "git commit"]],
    ["npm run test && npm run watch", ["npm run test", "npm run watch"]],
    ["timeout 60 npx tsc --noEmit", ["npx tsc"]],
    ["python3 -m pytest -q", ["python3 -m pytest"]],
    ["node scripts/build.js fast", ["node scripts/build.js"]],
    ["pnpm tsx scripts/a.ts", ["pnpm tsx scripts/a.ts"]],
    ["yarn ts-node a.ts", ["yarn ts-node a.ts"]],
    ["pnpm run tsx a.ts", ["pnpm run tsx a.ts"]],
    ["pnpm start && yarn build && pnpm tsc", ["pnpm start", "yarn build", "pnpm tsc"]],
    ["mkdir -p lib && cp a.txt lib/c.txt", ["mkdir", "cp"]],
    ...each`
      node -e 1  node  bash -c "$X"  sh  rm a.txt  npx -y thing  npx node -e 1  npm exec -- x  npm install left-pad  sudo ls  env
      xargs ls  curl x  git -c a=b commit  git config a b  git clean -fdx  sed -i p a.txt  cat .env  make && rm a.txt  uv run python
      pnpm tsx -e 1  yarn cross-env A=1 x  pnpm sed -i p a.txt  pnpm bun -e 1  yarn workspaces foreach exec x  pnpm npx -y x
    `.map((command): [string] => [command]),
  ];

  itOnPosix("are offered for the parts that need one, unless that would allow anything", async () => {
    const policy = policyOf(repository());
    for (const [command, prefixes] of offers) {
      const rule = prefixes ? `Commands that start with "${prefixes.join('", "')}"` : `Run ${command}`;
      assert.equal(((await policy.judge(run(command))) as { rule?: string }).rule, rule);
    }
  });

  itOnPosix("do not stretch to paths that would ask by themselves", async () => {
    const policy = policyOf(repository(), "edits");
    for (const command of ["cp a.txt c", "mv a.txt c", "git add a.txt", "cat a.txt", "sed -n p a.txt", "cd src"])
      await policy.remember(run(command));
    await policy.gives("allow", each`cp src/b.ts .  mv a.txt src  git -C src add b.ts  cd src && cat b.ts | sed -n 1p`);
    await policy.gives(
      "ask",
      each`
      cp a.txt .git/hooks/pre-commit  cp a.txt ../x  cp .env c  mv a.txt .env  mv src .vscode  cp -r src lib  git add ../x
      git add $X  git commit  cat ../x  cat .env  sed -i p a.txt  cd .. && git add x  cat a.txt | wc -l
    `,
    );
  });

  itOnPosix("do not stretch to git commands that discard branches, tags or stashes", async () => {
    const policy = policyOf(repository());
    const everyday = each`git stash  git branch a  git tag a  git checkout -b a  git push -u origin a  git reflog  git commit -m drop`;
    for (const command of everyday) await policy.remember(run(command));
    await policy.gives("allow", [...everyday, "git stash pop"]);
    await policy.gives(
      "ask",
      each`
      git stash clear  git stash drop  git branch -D main  git -C src branch --del a  git tag -d a  git checkout -B main
      git push --force  git push origin :a  git push origin +a  git push --mirror  git reflog expire --all
    `,
    );
  });

  itOnPosix("in the settings cover each part by whole words", async () => {
    const policy = policyOf(repository(), "auto", undefined, { allow: ["npm run", " rm  -f ", "make 'all docs'"] });
    await policy.gives("allow", each`npm run a && npm "run" b | tail  rm -f a.txt  make "all docs"  npm run $X`);
    await policy.gives(
      "ask",
      each`npm runs  npm  rm a.txt  npm run a; other  npm run $(other)  npm run a > x  X=1 npm run a  ./npm run`,
    );
  });

  it("for one chat hold in that chat alone, and are not stored", async () => {
    const policy = policyOf(new Project());
    await policy.forChat("one").remember(run("cargo test"), "chat");
    const types = () =>
      Promise.all(["one", "two"].map(async (id) => (await policy.forChat(id).judge(run("cargo test -q"))).type));
    assert.deepEqual([await types(), await policy.rules()], [["allow", "ask"], []]);
    for (const { rule, chat } of policy.chatRules()) await policy.forget(rule, chat);
    assert.deepEqual(await types(), ["ask", "ask"]);
  });

  it("leave an exact rule of the first release as it was", async () => {
    const project = new Project();
    new PermissionRules(project.stateDir, project.root).add("Run npm test");
    await policyOf(project).gives("allow", ["npm test"]);
    await policyOf(project).gives("ask", ["npm test -- -u"]);
  });
});

describe("deny rules", () => {
  const commands = { allow: ["git"], deny: ["git push", "rm -rf", "npm publish", "cat"] };

  for (const mode of ["ask", "edits", "auto", "all"] as const) {
    it(`win in ${mode}, however the command is wrapped`, async () => {
      const policy = policyOf(new Project(), mode, undefined, commands);
      await policy.gives("deny", [
        ...each`
          git push  git "pu"sh origin  /usr/bin/git push  GIT.exe push  git -C x -c a=b --no-pager push  ls && (git push &)
          A=1 env -u B C=2 git push  env -S 'git push'  sudo -u me timeout -s KILL 5 nice git push  command git push
          sh -c 'git push'  bash -o pipefail -lc "ls; sh -c 'git push'"  eval git push  echo x | xargs -n 1 git push
          find . -exec git push \;  echo "$(git push)"  f() { git push; }  for i in 1; do git push; done  git {push,x}
          rm -fr x  rm x -r -f  npm --tag next publish  npx -c 'npm publish'  cat a  bash <<< 'git push'  git push; )
        `,
        "sh <<END\ngit push\nEND",
      ]);
      assert.equal((await policy.judge({ ...on("execute"), title: "git push [in src]" })).type, "deny");
    });
  }

  it("ask where they might apply, and spare what only looks alike", async () => {
    const policy = policyOf(new Project(), "all", undefined, commands);
    await policy.gives(
      "ask",
      each`git $VERB  $GIT push  echo push | xargs git  echo git push | sh  git -c alias.p=push p  ls "`,
    );
    await policy.gives(
      "allow",
      each`git pushed  git commit -m push  git -C push log  git stash push  echo git push  rm -r x  git add $X`,
    );
  });

  it("outlive a mistake elsewhere in the setting", () => {
    const warnings: string[] = [];
    const given = { allow: "npm", deny: ["git push", 5] };
    const config = readConfig(
      (key) => (key === "commands" ? given : undefined),
      (warning) => warnings.push(warning),
    );
    assert.deepEqual(config.commands, { allow: [], deny: ["git push"] });
    assert.match(warnings.join(), /fusion\.commands is invalid \(allow: .*only its deny rules are used/);
  });
});
