import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { readVSIXPackage, readZip } from "@vscode/vsce/out/zip.js";
import manifest from "../../package.json" with { type: "json" };
import { PLATFORMS } from "../../scripts/native.ts";
import { freshCheckout } from "../support/checkout.ts";
import { projectRoot } from "../support/process.ts";

const slow = process.env.FUSION_SLOW ? it : it.skip;

/** The platform that a program or library is for, by its header. */
function platformOf(bytes: Buffer): string {
  if (bytes.toString("latin1", 1, 4) === "ELF") return `linux-${{ 62: "x64", 183: "arm64" }[bytes.readUInt16LE(18)]}`;
  if (bytes.readUInt32LE(0) === 0xfeedfacf) return `darwin-${{ 7: "x64", 12: "arm64" }[bytes[4]]}`;
  const machine = bytes.readUInt16LE(bytes.readUInt32LE(60) + 4);
  return `win32-${{ 8664: "x64", aa64: "arm64" }[machine.toString(16)]}`;
}

describe("The packages for the Marketplace and Open VSX", function () {
  this.timeout(900_000);

  it("have a plain version, a licence, a PNG icon of 128 pixels or more, and few keywords", () => {
    assert.match(manifest.version, /^\d+\.\d+\.\d+$/);
    assert.match(readFileSync(join(projectRoot, "LICENSE"), "utf8"), RegExp(manifest.license));
    const icon = readFileSync(join(projectRoot, manifest.icon));
    assert.equal(icon.toString("latin1", 1, 4), "PNG");
    assert.ok(Math.min(icon.readUInt32BE(16), icon.readUInt32BE(20)) >= 128);
    assert.ok(manifest.keywords.length <= 30);
    assert.ok(!("enabledApiProposals" in manifest));
  });

  slow("pass vsce's checks, each with its own platform's programs and no others", async () => {
    const cwd = freshCheckout();
    symlinkSync(join(projectRoot, "node_modules"), join(cwd, "node_modules"), "junction");
    await promisify(execFile)(process.execPath, ["scripts/package.ts", "--all"], { cwd });
    for (const platform of PLATFORMS) {
      const file = join(cwd, `fusion-${platform}.vsix`);
      const [metadata] = (await readVSIXPackage(file)).xmlManifest.PackageManifest.Metadata;
      assert.equal(metadata.Identity[0].$.TargetPlatform, platform);
      assert.ok(statSync(file).size < 10_000_000);

      const files = await readZip(file, () => true);
      const programs = [...files].filter(([name]) => /\/(rg|rg\.exe|koffi\.node)$/.test(name));
      const isWindows = platform.startsWith("win32");
      assert.deepEqual(
        programs.map(([, bytes]) => platformOf(bytes)),
        isWindows ? [platform, platform] : [platform],
      );
      assert.equal(/^Koffi$/m.test(String(files.get("extension/dist/thirdpartynotices.txt"))), isWindows);
      assert.ok(files.has("extension/license.txt"));
      for (const page of ["readme", "changelog"])
        assert.doesNotMatch(files.get(`extension/${page}.md`).toString(), /\]\((?!https:|#)/);
    }
  });
});
