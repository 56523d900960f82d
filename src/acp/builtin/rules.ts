import type { ClientApp } from "@agentclientprotocol/sdk/unstable";
import type { BuiltinExtensions } from "../../builtin/protocol.ts";
import type { Conventions } from "../../conventions/conventions.ts";
import { touchedByCommand, touchedByMessage } from "../../conventions/rules/touched.ts";
import { NO_SECRETS } from "../../fusion/ports/secrets.ts";
import type { RuleText } from "../../fusion/text/rules.ts";
import type { AgentServers } from "../servers.ts";
import type { AgentSetup } from "../workbench.ts";
import { paramsOf } from "./actions.ts";

const readBefore = new WeakSet<Conventions>();

/** Reads the user's rules and skills for the built-in agent, which decides itself which of them its context lacks. */
export function serveRules(
  app: ClientApp,
  { workbench, warn }: Pick<AgentSetup, "workbench" | "warn">,
  hasSidekick = false,
  servers?: AgentServers,
): void {
  const { conventions, cwd, otherRoots, secrets = NO_SECRETS } = workbench;
  const rulesOf = (files: string[], names: string[] = []): RuleText[] =>
    conventions?.rules.covering(files, names, warn) ?? [];
  const skillsOf = (files: string[]): RuleText[] => conventions?.skills.covering(files, warn) ?? [];
  const masked = (rules: RuleText[]): RuleText[] => rules.map((rule) => ({ ...rule, text: secrets.mask(rule.text) }));

  if (conventions && !readBefore.has(conventions)) {
    readBefore.add(conventions);
    // Parses the files while the agent's process starts, so that the first prompt need not.
    setImmediate(() => {
      conventions.skills.listing(() => {}, false);
      conventions.rules.standing(() => {});
    });
  }

  app.onRequest("_fusion/rules", paramsOf("_fusion/rules"), ({ params }) => {
    const switches = conventions?.switchState() ?? "";
    if (switches === params.unlessSwitches) return { switches };
    const skills = conventions?.skills.listing(warn, hasSidekick);
    const text = [hasSidekick && servers?.sidekickNote, skills, conventions?.rules.standing(warn)]
      .filter(Boolean)
      .join("\n\n");
    return { switches, text: text && secrets.mask(text) };
  });

  app.onRequest(
    "_fusion/rules_for",
    paramsOf("_fusion/rules_for"),
    async ({ params }): Promise<BuiltinExtensions["_fusion/rules_for"]["result"]> => {
      if ("message" in params) {
        const { files, names } = touchedByMessage(params.message, [cwd, ...otherRoots]);
        return { named: masked([...rulesOf(files, names), ...skillsOf(files)]), changed: [] };
      }
      const files = "command" in params ? await touchedByCommand(params.command, cwd) : params;
      // A skill is only an offer, so no change waits for its line.
      const named = [...rulesOf(files.named), ...skillsOf([...files.named, ...files.changed])];
      const changed = rulesOf(files.changed);
      if (named.length + changed.length > 0) await secrets.ready();
      return { named: masked(named), changed: masked(changed) };
    },
  );
}
