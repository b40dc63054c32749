// The rules of both games, written from the rule text and sharing no code with the server.
// `terms` are {rules, par, stake}; rows come out in the shape that the API gives them.

export const HERO = 0;
export const LAST_ROW = 8;
export const TOWER_SIZE = 36;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const deckSize = ({ copies, heroes }) => copies * 7 + heroes;

/** How many cards lie above a row, the Gate included. */
export const cardsAbove = (row) => (row * (row - 1)) / 2;

/** Cards in deal order, cut into whole rows. The first holds the Gate alone. */
export function intoRows(cards) {
  const rows = [];
  for (let row = 1; row <= LAST_ROW && cardsAbove(row + 1) <= cards.length; row++) {
    rows.push(cards.slice(cardsAbove(row), cardsAbove(row + 1)));
  }
  return rows;
}

const burnedUnder = (above, cards) =>
  [...cards.keys()].filter(
    (at) => cards[at] !== HERO && (cards[at] === above[at - 1] || cards[at] === above[at]),
  );

export const stands = ({ cards, burned }) => burned.length === 0 || cards.includes(HERO);

export const isSet = (row) => stands(row) && new Set(row.cards).size === 1;

export const gateSpent = (rows) => rows.some((row) => row.gate_at !== null);

/** The place, in deal order, of the card that the Gate replaced. Null while it is unspent. */
export function gateIndex(rows) {
  const saved = rows.find((row) => row.gate_at !== null);
  return saved ? cardsAbove(saved.row) + saved.gate_at : null;
}

/** How the rows end the hand, or null if the player may still choose. */
export function ending(rows) {
  const last = rows.at(-1);
  if (last && !stands(last)) return "misfortune";
  if (last?.row !== LAST_ROW) return null;
  return gateSpent(rows) ? "top" : "jackpot";
}

const SCORING = {
  classic: {
    offer: ({ cards }) => sum(cards),
    usualMultiplier: (above) => above.at(-1)?.multiplier ?? 1,
    jackpot: (rows, gate) =>
      (gate + sum(rows.flatMap((row) => row.cards))) * rows.at(-1).multiplier,
  },
  tavern: {
    offer: ({ cards, burned }) => sum(cards.filter((_, at) => !burned.includes(at))),
    usualMultiplier: () => 1,
    jackpot: (rows) => sum(rows.map((row) => row.points)),
  },
};

export const RULE_SETS = Object.keys(SCORING);

function lay(dealt, above, gate) {
  const touched = above.at(-1)?.cards ?? [];
  const plain = { cards: dealt, gate_at: null, burned: burnedUnder(touched, dealt) };
  if (stands(plain) || gateSpent(above)) return plain;
  const cards = dealt.with(plain.burned[0], gate);
  return { cards, gate_at: plain.burned[0], burned: burnedUnder(touched, cards) };
}

function score({ rules, par, stake }, dealt, above, gate) {
  const scoring = SCORING[rules];
  const row = { row: dealt.length, dealt, ...lay(dealt, above, gate) };
  row.offer = stands(row) ? scoring.offer(row) : 0;
  row.multiplier = isSet(row) ? row.row : scoring.usualMultiplier(above);
  row.points = row.offer * row.multiplier;
  if (ending([...above, row]) === "jackpot") row.points = scoring.jackpot([...above, row], gate);
  row.payout = Math.floor((row.points * stake) / par);
  return row;
}

/** The scored rows from row 2 down to where the tower ends or the cards run out. */
export function buildTower(terms, cards) {
  const rows = [];
  for (const dealt of intoRows(cards).slice(1)) {
    if (ending(rows)) break;
    rows.push(score(terms, dealt, rows, cards[0]));
  }
  return rows;
}
