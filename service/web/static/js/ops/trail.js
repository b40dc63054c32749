// The audit trail: who did what, when and why.

import { playerPath } from "../ui/api.js";
import { byId, el } from "../ui/dom.js";
import { inWords, Money, utc } from "../ui/format.js";
import { column, grid, when } from "../ui/grid.js";
import { BULK, csvButton } from "./downloads.js";
import { choiceField, filters, orRefusal, textField } from "./forms.js";
import { panel, playerLink, sentence } from "./panels.js";
import { longList } from "./place.js";

const PATH = "/v1/audit/actions";
const TYPES = byId("desk").dataset.trailTypes.split(" ");
const AMOUNT = /(^|_)(amount|to_return|stake|buy_in|payout|balance)$/;
const TIME = /(^|_)(at|until|deadline)$/;

// Despite its name, BreakClosed only acknowledges a break whose difference lasts.
const typeInWords = (type) => (type === "BreakClosed" ? "Note on a break" : inWords(type));

function readable(name, value, money) {
  if (AMOUNT.test(name)) return money.named(value);
  return TIME.test(name) && Date.parse(value) ? utc(value) : value;
}

/** The event's plain values. The CSV has the rest. */
function particulars({ data }, money) {
  const plain = Object.entries(data.table?.id ? data.table : data)
    .filter(([name, value]) => name !== "reason" && typeof value !== "object")
    .map(([name, value]) => `${name} ${readable(name, value, money)}`);
  return el("small", { class: "long" }, plain.join(" · "));
}

const COLUMNS = [
  column("When", (action) => when(action.at)),
  column("Who", (action) => action.actor),
  column("What", (action) => typeInWords(action.type)),
  column("Player", (action) => playerLink(action.player)),
  column("Reason", (action) => action.reason && sentence(action.reason)),
  column("Particulars", (action) => particulars(action, new Money(action))),
];

/** Every staff key that was ever issued, and whoever else acted lately. */
async function actorsOf({ api, range }) {
  const [keys, recent] = await Promise.all([
    api.all(PATH, { type: "StaffKeyIssued", limit: 1000 }),
    api.get(PATH, range),
  ]);
  const staff = keys.map(({ data }) => `staff:${data.name}`);
  return [...new Set([...staff, ...[...keys, ...recent.items].map(({ actor }) => actor)])].sort();
}

/** An address that was typed can name anything, and a filter that names nothing finds nothing. */
async function rows(desk, fields, actors) {
  const { actor, player, type } = fields;
  const unknown = (text) => el("p", { class: "notice bad" }, `${text} Choose one from the list.`);
  if (type && !TYPES.includes(type)) return unknown(`The trail has no event type “${type}”.`);
  if (actor && !actors.includes(actor) && !(await desk.api.get(PATH, { actor })).items.length) {
    return unknown(`Nobody in the trail is called “${actor}”.`);
  }
  if (player) await desk.api.get(playerPath(player));
  return longList(
    "trail",
    (after) => desk.api.get(PATH, { ...fields, after }),
    (items) => grid("Audit trail", COLUMNS, items, "No action of this period matches."),
  );
}

export async function trail(desk, { actor, player, type, play }) {
  const scope = play || type ? "all" : "accounts";
  const [fields, actors] = [{ ...desk.range, actor, player, type, scope }, await actorsOf(desk)];
  const choices = (values, words) => ({
    "": "Any",
    ...Object.fromEntries(values.map((value) => [value, words(value)])),
  });
  return [
    filters(
      choiceField("Who", "actor", actor, choices(actors, String)),
      textField("Player", "player", player),
      choiceField("Event type", "type", type, choices(TYPES, typeInWords)),
      choiceField("Play by staff keys", "play", play, { "": "Left out", shown: "Shown" }),
    ),
    panel(
      { title: "Audit trail", tools: csvButton(desk, "trail", PATH, { ...fields, ...BULK }) },
      await orRefusal(rows(desk, fields, actors), player),
    ),
  ];
}
