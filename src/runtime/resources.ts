import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { activeObjects, requireBronze, type Config } from '../config/load.js';
import { withFirstCursors } from '../core/ledger/notificationLog.js';
import type { FileStore, Logger } from '../core/model/ports.js';
import type { GroupSettings, ObjectOrGroup, ObjectSettings } from '../core/model/settings.js';
import { bronzeSubject } from '../core/policy/reports/bronzeOutage.js';
import { memoize } from '../core/util/collections.js';
import { describeUnreachable } from '../doctor/hints.js';
import type { SharedListings } from '../effects/sharedListings.js';
import { StoreSource } from '../effects/source.js';
import { BlobStore } from '../storage/blobStore.js';
import { dryRunStore } from '../storage/dryRunStore.js';
import { FolderStore } from '../storage/folderStore.js';
import { lazyCredential, type CredentialSource } from '../storage/identity.js';
import { ledgerFolder } from '../storage/ledgerFormat.js';
import { Secrets } from '../storage/secrets.js';
import { StoredLedger } from '../storage/storedLedger.js';
import { Stores } from '../storage/stores.js';
import { createLogger, logWarnings } from './logger.js';
import type { RuntimeOptions } from './runtimeOptions.js';

export const randomHex = (): string => randomBytes(4).toString('hex');

/** Whatever writes the first report that concerns a sink also gives that sink its cursor. */
class LedgerWithCursors extends StoredLedger {
  constructor(
    private readonly object: ObjectOrGroup,
    private readonly resources: Resources,
  ) {
    super(
      resources.state,
      ledgerFolder(object),
      resources.writer,
      object.renamedFrom && ledgerFolder(object.renamedFrom),
    );
  }

  override append(draft: Parameters<StoredLedger['append']>[0]): Promise<boolean> {
    return super.append((state) => {
      const entry = draft(state);
      return entry && withFirstCursors(entry, state, this.object, this.resources.config.sinks);
    });
  }
}

/** The real secrets and stores behind a configuration. Nothing is connected until it is used. */
export class Resources {
  readonly logger: Logger;
  readonly credential: CredentialSource;
  readonly secrets: Secrets;
  readonly stores: Stores;
  readonly bronzeSubject: GroupSettings;
  state: FileStore;
  /** Tells this process's writes from those of other replicas. */
  readonly writer = randomHex() + randomHex();
  /** Interrupts the copies that are running. */
  readonly interruption = new AbortController();
  private bronzeStore?: FileStore;

  constructor(
    readonly config: Config,
    options: RuntimeOptions = {},
  ) {
    this.logger = options.logger ?? createLogger(config.logLevel, 'json');
    this.credential = lazyCredential(options.credential);
    this.secrets = new Secrets(config.vaultUrl, this.credential);
    this.stores = new Stores(this.secrets, this.credential);
    this.state = this.stores.own(config.state);
    this.bronzeSubject = bronzeSubject(activeObjects(config), config.tickMs);
    setMaxListeners(0, this.interruption.signal);
    logWarnings(config, this.logger);
  }

  /** For a dry run that must record things to work out its result. Call it before any ledger is used. */
  keepStateUnchanged(): void {
    this.state = dryRunStore(this.state);
  }

  get bronze(): FileStore {
    return (this.bronzeStore ??= this.stores.own(requireBronze(this.config)));
  }

  readonly ledgerOf = memoize((object: ObjectOrGroup): StoredLedger => new LedgerWithCursors(object, this));

  sourceOf(object: ObjectSettings, shared?: SharedListings, signal?: AbortSignal): StoreSource {
    const { type, access, server, address } = object;
    const container = access && this.stores.container(access, address.container, false);
    const describeFailure = (cause: string) => describeUnreachable(object, this.config, container?.account?.(), cause);
    const options = { signal: signal ?? this.interruption.signal, shared, describeFailure };
    if (type === 'folder') return new StoreSource(object, new FolderStore(address.folder, true), '', options);
    if (server) return new StoreSource(object, this.stores.server(server, address.folder), address.folder, options);
    return new StoreSource(object, container ? new BlobStore(container) : this.bronze, address.folder, options);
  }
}
