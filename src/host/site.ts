import { AcpProvider } from "../acp/provider.ts";
import { Conventions } from "../conventions/conventions.ts";
import type { ChatPorts } from "../fusion/ports/chat-ports.ts";
import { PermissionPolicy } from "../workspace/permissions/policy.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { HostOptions } from "./options.ts";
import { repositoryNote } from "./repository-note.ts";
import { Sandboxes } from "./sandbox/sandboxes.ts";

/** A folder that agents work in, with all that belongs to it. Making one starts nothing. */
export class Site {
  /** The host's options, with this site's roots. */
  readonly options: HostOptions;
  readonly workspace: Workspace;
  readonly conventions: Conventions;
  readonly agents: AcpProvider;
  readonly permissions: PermissionPolicy;
  readonly sandboxes: Sandboxes;
  readonly repository: ChatPorts["repository"];

  /** `home` is the user's own folder, if this is a worktree of it. */
  constructor(options: HostOptions, home?: Site) {
    const { roots, stateDir, globalDir, config, configFile, worktree } = options;
    this.options = options;
    this.workspace = new Workspace({ roots, stateDir, globalDir, worktree, reviews: options.reviews });
    this.conventions = new Conventions(options, home?.conventions);
    this.agents = new AcpProvider({ ...options, conventions: this.conventions, secrets: this.workspace.secrets });
    this.sandboxes = new Sandboxes(options, this.workspace, () => this.conventions.skills.folders());
    this.permissions = new PermissionPolicy({
      workspace: this.workspace,
      stateDir,
      configFile,
      config,
      isSkills: (real) => this.conventions.skills.isReadable(real),
      origin: home?.permissions,
      canConfine: (chat) => this.sandboxes.canConfine(chat),
    });
    this.repository = repositoryNote(roots[0], worktree !== undefined);
  }
}
