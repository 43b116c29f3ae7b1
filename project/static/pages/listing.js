// A paged API list shown as a table, in a section that includes pages/listing.html.

import { get, nextOf } from "./api.js";
import { $, element, reporting } from "./dom.js";

export class Listing {
  #next = null;

  /** Each column is [heading, row => text or node, optional class]. */
  constructor(section, url, columns) {
    Object.assign(this, { section, url, columns });
    $(".more", section).onclick = this.guarded(() => this.#load(this.#next, { keep: true }));
  }

  /** Wraps an event handler so that its failure is shown in this section. */
  guarded(action) {
    return reporting($("[role=alert]", this.section), action);
  }

  refresh() {
    return this.guarded(() => this.#load(this.url(), { keep: false }))();
  }

  async #load(url, { keep }) {
    const page = await get(url);
    const body = $("tbody", this.section);
    if (!keep) body.replaceChildren();
    $("thead", this.section).replaceChildren(this.#row("th", ([heading]) => heading));
    body.append(...page.results.map((row) => this.#row("td", ([, cell]) => cell(row))));
    this.#next = nextOf(page);
    $(".more", this.section).hidden = !this.#next;
    $(".table", this.section).hidden = !body.hasChildNodes();
    $(".empty", this.section).hidden = body.hasChildNodes();
  }

  #row(tag, content) {
    const cells = this.columns.map((column) => {
      const [heading, , className = ""] = column;
      const cell = element(tag, { className }, content(column));
      if (typeof heading === "string") cell.dataset.heading = heading; // shown beside the value on a phone
      return cell;
    });
    return element("tr", {}, ...cells);
  }
}
