import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { configuration as generated } from "../../scripts/configuration.ts";
import { COMMANDS } from "../../src/fusion/model/command-list.ts";
import { CONFIG_KEYS, readConfig } from "../../src/fusion/model/settings.ts";
import { projectRoot } from "../support/process.ts";

const { commands, configuration } = manifest.contributes;
const settings = Object.assign({}, ...configuration.map(({ properties }) => properties));
const contributions = JSON.stringify(manifest.contributes);

describe("The extension's manifest", () => {
  it("holds the settings of the schema", () => {
    assert.deepEqual(configuration, generated(), "package.json is stale. Run `npm run manifest`.");
  });

  it("installs in editors built on VS Code 1.105, and is compiled against that API", () => {
    assert.equal(manifest.engines.vscode, "^1.105.0");
    assert.match(manifest.devDependencies["@types/vscode"], /^1\.105\./);
  });

  it("describes every setting", () => {
    const expected = [...CONFIG_KEYS, "trace"].map((key) => `fusion.${key}`);
    assert.deepEqual(Object.keys(settings).sort(), expected.sort());
    for (const key of expected) assert.ok(settings[key].markdownDescription, key);
  });

  it("declares the defaults that the core takes", () => {
    const declared = readConfig((key) => settings[`fusion.${key}`].default, assert.fail);
    assert.deepEqual(
      declared,
      readConfig(() => undefined, assert.fail),
    );
  });

  it("offers only values that the core accepts", () => {
    for (const key of CONFIG_KEYS) {
      for (const value of settings[`fusion.${key}`].enum ?? []) {
        assert.equal(readConfig((asked) => (asked === key ? value : undefined), assert.fail)[key], value);
      }
    }
  });

  it("lets a workspace set nothing that picks a program, an address, a permission or a budget", () => {
    assert.deepEqual(
      Object.keys(settings).filter((key) => settings[key].scope !== "machine"),
      [
        "fusion.enabled",
        "fusion.lead.thinking",
        "fusion.sidekick.thinking",
        "fusion.sidekick.timeoutMinutes",
        "fusion.sidekick.maxTurns",
        "fusion.reminders",
      ],
    );
  });

  it("has each slash command in the palette, under its title", () => {
    for (const { name, id = name, title } of COMMANDS) {
      assert.equal(commands.find(({ command }) => command === `fusion.${id}`)?.title, title);
    }
  });

  it("refers only to commands and files that exist", () => {
    const declared = commands.map(({ command }) => command);
    for (const [, id] of contributions.matchAll(/command(?:":"|:)(fusion\.\w+)/g)) assert.ok(declared.includes(id), id);
    for (const [, path] of JSON.stringify(manifest).matchAll(/"((?:\.\/)?(?:media|resources)\/[^"]+)"/g)) {
      assert.ok(existsSync(join(projectRoot, path)), path);
    }
  });
});
