import { type Evaluation, evaluate } from "../decide/evaluate.ts";
import type { Authority, Dossier } from "../decide/facts.ts";
import { register } from "../journal/filing.ts";
import type { Journal } from "../journal/journal.ts";
import type { Reading } from "../journal/shelves.ts";
import { gatherDossier } from "./gather.ts";
import { type History, historyOf, type RequestKey } from "./history.ts";

/** One request as the journal has it. It is good for as long as `reading` is current. */
export class RequestFile {
  readonly id: string;
  readonly history: History;
  readonly dossier: Dossier;
  readonly reading: Reading;
  #evaluation?: Evaluation;

  constructor(history: History, dossier: Dossier, reading: Reading) {
    this.id = history.proposal.payload.request_id;
    this.history = history;
    this.dossier = dossier;
    this.reading = reading;
  }

  /** Names the current revision, for an entry about it. */
  get revision(): RequestKey & { proposal: string } {
    const { id, payload } = this.history.proposal;
    return { repository: payload.repository, request_id: this.id, proposal: id };
  }

  under(authority: Authority): Evaluation {
    if (this.#evaluation?.authority !== authority) this.#evaluation = evaluate(authority, this.dossier);
    return this.#evaluation;
  }
}

/** The requests. An open one is gathered and evaluated again only when something that bears on it has arrived. */
export class Board {
  readonly #journal: Journal;
  readonly #open = new Map<string, Map<string, RequestFile>>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  async find(key: RequestKey): Promise<RequestFile | undefined> {
    const kept = this.#open.get(key.repository)?.get(key.request_id);
    return kept?.reading.isCurrent() ? kept : this.#gather(key);
  }

  /** In the order in which their current revisions arrived. Those in `except` are not even read. */
  async open(repository: string, except?: ReadonlySet<string>): Promise<RequestFile[]> {
    const listed = await this.#journal.reading().register(register.open(repository));
    const kept = this.#keptFor(repository);
    for (const id of kept.keys()) if (!listed.has(id)) kept.delete(id);
    const stale = [...listed.keys()].filter((id) => !except?.has(id) && !kept.get(id)?.reading.isCurrent());
    await Promise.all(stale.map((request_id) => this.#gather({ repository, request_id })));
    return [...kept.values()]
      .filter(({ id }) => !except?.has(id))
      .sort((a, b) => a.history.proposal.seq - b.history.proposal.seq);
  }

  #keptFor(repository: string): Map<string, RequestFile> {
    const kept = this.#open.get(repository) ?? new Map();
    this.#open.set(repository, kept);
    return kept;
  }

  async #gather(key: RequestKey): Promise<RequestFile | undefined> {
    for (;;) {
      const reading = this.#journal.reading();
      const history = await historyOf(reading, key);
      if (!history) return undefined;
      const dossier = await gatherDossier(reading, history.proposals.slice(0, -1), history.proposal);
      // Facts from before and after an entry must not be mixed.
      if (!reading.isCurrent()) continue;
      const file = new RequestFile(history, dossier, reading);
      if (history.closing) this.#open.get(key.repository)?.delete(file.id);
      else this.#keptFor(key.repository).set(file.id, file);
      return file;
    }
  }
}
