import { existsSync } from "node:fs";
import { join } from "node:path";
import { inputsOf } from "../conventions/commands/dialects.ts";
import type { PromptFile } from "../conventions/commands/prompt-file.ts";
import { embedsCommands } from "../conventions/commands/template.ts";
import type { Warn } from "../conventions/finder.ts";
import { isAmong, isUsers, type OwnFolders } from "../conventions/places.ts";
import type { Brief, CommandFile, CustomCommands, DocumentFile } from "../fusion/ports/custom-commands.ts";
import { ruleTextsIn } from "../fusion/text/rules.ts";
import { messageOf } from "../fusion/util/errors.ts";
import type { Site } from "./site.ts";

const DOCUMENTS_FRESH_MS = 5000;

/** One chat's view of the skills, command files and documents of its folder. */
export class SiteCommands implements CustomCommands {
  readonly #site: Site;
  readonly #warn: Warn;
  #documents: { until: number; found: Promise<DocumentFile[]> } | undefined;

  constructor(site: Site, warn: Warn) {
    this.#site = site;
    this.#warn = warn;
  }

  async files(leadAgent: string): Promise<CommandFile[]> {
    const { skills, commands } = this.#site.conventions;
    const own = this.#site.agents.ownFolders(leadAgent);
    return [...(await skills.active(this.#warn)), ...commands.active(this.#warn)]
      .filter(({ header }) => header.flag("user-invocable") !== false)
      .map((file) => this.#commandOf(file, own));
  }

  documents({ fresh } = { fresh: false }): Promise<DocumentFile[]> {
    if (this.#documents && !fresh && Date.now() < this.#documents.until) return this.#documents.found;
    const { home, roots, log } = this.#site.options;
    const found = import("../documents/find.ts")
      .then(({ findDocuments }) => findDocuments(home, roots))
      .catch((error) => {
        log.info(`The workspace could not be searched for documents: ${messageOf(error)}`);
        return [];
      })
      .finally(() => (search.until = Date.now() + DOCUMENTS_FRESH_MS));
    const search = { until: Number.POSITIVE_INFINITY, found };
    this.#documents = search;
    return found;
  }

  locate(name: string): "disk" | "workspace" | undefined {
    if (existsSync(`/${name}`)) return "disk";
    return this.#site.options.roots.some((root) => existsSync(join(root, name))) ? "workspace" : undefined;
  }

  skillsFor(brief: Brief): string {
    const { conventions, agents, workspace } = this.#site;
    const text = conventions.skills.forBrief(brief, this.#warn, agents.ownFolders(brief.agent));
    return text && workspace.secrets.mask(text);
  }

  #commandOf(file: PromptFile, own: OwnFolders | undefined): CommandFile {
    const { options, workspace, conventions } = this.#site;
    const { name, description, place, places, header, body } = file;
    const inputs = place.product === "copilot" ? inputsOf(body) : [];
    return {
      kind: place.kind === "skill" ? "skill" : "command",
      name,
      description,
      hint: file.hint || inputs.map((input) => `<${input}>`).join(" "),
      isUsers: isUsers(place),
      isLoadedByLead: isAmong(places, own),
      needsPolicy: embedsCommands(file) || /(^|\s)@\S/.test(body) || header.list("allowed-tools").length > 0,
      async expand(typed) {
        const { editor } = options;
        const active = editor?.activeFile?.();
        const [{ expand }] = await Promise.all([
          import("../conventions/commands/expand.ts"),
          workspace.secrets.ready(),
        ]);
        const parts = await expand(file, typed, { roots: workspace.roots, unsavedText: editor?.unsavedText }, active);
        // Commands often mention a rule's file, whose text is in every request already.
        const standing = parts.length > 1 ? ruleTextsIn(conventions.rules.standing(() => {})) : [];
        return parts.filter(
          (part) => !(part.type === "text" && part.fromCommand === "file" && standing.includes(part.text.trim())),
        );
      },
    };
  }
}
