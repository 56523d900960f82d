import assert from "node:assert/strict";
import { readConfig } from "../../../src/fusion/model/settings.ts";
import type { PermissionRequest, ToolKind } from "../../../src/fusion/model/tool-call.ts";
import { PermissionPolicy } from "../../../src/workspace/permissions/policy.ts";
import type { Project } from "../project.ts";

export const DEFAULT_MODE = readConfig(() => undefined, assert.fail).permissions;

export function on(kind: ToolKind, ...paths: string[]): PermissionRequest {
  return { id: "1", title: "tool", kind, locations: paths.map((path) => ({ path })) };
}

export const run = (command: string, ...paths: string[]) => ({ ...on("execute", ...paths), command });

export function policyOf(
  { workspace, stateDir }: Project,
  permissions = DEFAULT_MODE,
  configFile?: string,
  commands = {},
) {
  const config = readConfig((key) => ({ permissions, commands })[key as string], assert.fail);
  const policy = new PermissionPolicy({ workspace, stateDir, configFile, config: () => config });
  return Object.assign(policy, {
    async allows(...requests: PermissionRequest[]) {
      for (const request of requests)
        assert.equal((await policy.judge(request)).type, "allow", JSON.stringify(request));
    },
    async asks(why: RegExp, ...requests: PermissionRequest[]) {
      for (const request of requests) {
        const verdict = await policy.judge(request);
        assert.match(verdict.type === "ask" ? verdict.reason : "allowed", why, JSON.stringify(request));
      }
    },
    /** Fails with the list of those that get another verdict. */
    async gives(type: string, commands: string[]) {
      const others = [];
      for (const command of commands) if ((await policy.judge(run(command))).type !== type) others.push(command);
      assert.deepEqual(others, []);
    },
  });
}
