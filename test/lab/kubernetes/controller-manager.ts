import type { ChildProcess } from "node:child_process";
import { once } from "node:events";

/** Those that carry a deletion on. The others would make pods that never run, and evict from nodes with no kubelet. */
export const CONTROLLERS = "garbagecollector,namespace,pvc-protection,pv-protection,persistentvolume-binder";

/** The real kube-controller-manager. It is part of the control plane, so no uninstall stops it. */
export class ControllerManager {
  constructor(private readonly child: ChildProcess) {}

  /** Freezes it, which stands for a backlog of any length. */
  pause(): void {
    this.child.kill("SIGSTOP");
  }

  resume(): void {
    this.child.kill("SIGCONT");
  }

  /** Once this returns it writes nothing more, so the API server can be wiped for another cluster. */
  async end(): Promise<void> {
    if (!this.child.kill("SIGKILL")) return;
    this.child.ref();
    await once(this.child, "exit");
  }
}
