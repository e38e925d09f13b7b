import type { KubernetesObject, V1APIGroupList, V1APIResourceList } from "@kubernetes/client-node";
import type { Configuration } from "@kubernetes/client-node/dist/gen/configuration.js";
import { ResponseContext, wrapHttpLibrary } from "@kubernetes/client-node/dist/gen/http/http.js";
import { ServerConfiguration } from "@kubernetes/client-node/dist/gen/servers.js";
import { KubernetesObjectApi } from "@kubernetes/client-node/dist/object.js";
import { type KubernetesApi, METADATA_ONLY } from "./api.ts";
import { hasStatus } from "./errors.ts";

export interface GroupKind {
  /** Empty for the core API. */
  readonly group: string;
  readonly kind: string;
}

export interface ListOptions {
  readonly detail: "whole" | "metadata";
  readonly namespace?: string;
  readonly name?: string;
  readonly pageSize?: number;
}

type Visit = (object: KubernetesObject) => unknown;
type Discovered = Record<string, V1APIResourceList>;

const PAGE_SIZE = 500;

/** Lists objects of any kind, in whichever version the cluster serves it. */
export class ObjectLister {
  private readonly discovered: Discovered = {};

  private constructor(private readonly groups: V1APIGroupList["groups"]) {}

  static async discover(api: KubernetesApi): Promise<ObjectLister> {
    const { groups = [] }: Partial<V1APIGroupList> = JSON.parse(await api.get("/apis"));
    return new ObjectLister(groups);
  }

  /** In all namespaces. A kind that is not served, or no longer, has no objects. */
  async list(api: KubernetesApi, kind: GroupKind, detail: ListOptions["detail"]): Promise<KubernetesObject[]> {
    const objects: KubernetesObject[] = [];
    await this.forEach(api, kind, { detail }, (object) => objects.push(object));
    return objects;
  }

  /** Holds only one page at a time. Gives whether the kind is served. */
  async forEach(api: KubernetesApi, { group, kind }: GroupKind, options: ListOptions, visit: Visit): Promise<boolean> {
    const client = new ObjectClient(api, options.detail === "metadata" ? METADATA_ONLY : undefined, this.discovered);
    // The preferred version is first, but it need not have every kind of its group.
    const versions = this.groups.find(({ name }) => name === group)?.versions ?? [];
    for (const apiVersion of group ? versions.map(({ groupVersion }) => groupVersion) : ["v1"]) {
      try {
        if (!(await client.serves(apiVersion, kind))) continue;
        await client.visitAll(apiVersion, kind, options, visit);
        return true;
      } catch (thrown) {
        // The core API is always there, so a 404 for it comes from something in between.
        if (!group || !hasStatus(thrown, 404)) throw thrown;
      }
    }
    return false;
  }
}

/** The official client, with our transport in place of its own, so that tunnels, proxies and tokens work as elsewhere. */
class ObjectClient extends KubernetesObjectApi {
  constructor(api: KubernetesApi, acceptForLists: string | undefined, discovered: Discovered) {
    const configuration: Configuration = {
      // Only the path and query of its URLs are used.
      baseServer: new ServerConfiguration("https://kubernetes.invalid", {}),
      authMethods: {},
      middleware: [],
      httpApi: wrapHttpLibrary({
        async send(request) {
          const { pathname, search } = new URL(request.getUrl());
          const body = await api.get(pathname + search, search ? acceptForLists : undefined);
          return new ResponseContext(200, {}, { text: async () => body, binary: async () => Buffer.from(body) });
        },
      }),
    };
    super(configuration);
    this.apiVersionResourceCache = discovered;
  }

  async serves(apiVersion: string, kind: string): Promise<boolean> {
    return (await this.resource(apiVersion, kind)) !== undefined;
  }

  async visitAll(apiVersion: string, kind: string, options: ListOptions, visit: Visit): Promise<void> {
    const { namespace, name, pageSize = PAGE_SIZE } = options;
    const fieldSelector = name && `metadata.name=${name}`;
    let token: string | undefined;
    do {
      const _ = undefined;
      const page = await this.list(apiVersion, kind, namespace, _, _, _, fieldSelector, _, pageSize, token);
      for (const object of page.items ?? []) visit(object);
      token = (page.metadata as { continue?: string } | undefined)?.continue;
    } while (token);
  }

  /** Plain JSON: the client's models drop the page token of a kind that they do not know. */
  protected override async processResponse<T>(response: ResponseContext): Promise<T> {
    return JSON.parse(await response.body.text());
  }
}
