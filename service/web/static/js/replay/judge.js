// Runs every check on what the page holds: the form's claim and keys, the hand's evidence if one
// is open, and the store that serves the page if there is one.

import { paragraph, t } from "../language.js";
import { Money } from "../ui/format.js";
import { checkClaim, failed, skipped } from "../verifier/checks.js";
import { checkInclusion, moneyIn } from "../verifier/inclusion.js";
import { NO_CURRENCY } from "./form.js";
import { TABLES } from "./tables.js";

const MOST_DECIMALS = 8;

const hasFailed = (check) => check.status === "failed";

/** The serving store, unless the evidence is a file from another. */
function homeOf(evidence, house) {
  const origin = `fortunes-tower/${house?.store}/`;
  return !evidence?.fileName || evidence.proof?.checkpoint?.startsWith?.(origin) ? house : null;
}

/** The currency to show amounts in. Only the Inclusion check can vouch for it. */
export function unitOf(evidence, house, link = {}) {
  const linked = !evidence && link.currency ? { ...link, decimals: Number(link.decimals) } : null;
  const stated = evidence?.hand.currency ? evidence.hand : linked;
  const { currency, decimals } =
    stated ?? moneyIn(evidence?.proof) ?? homeOf(evidence, house) ?? {};
  const isUsable = Number.isInteger(decimals) && decimals >= 0 && decimals <= MOST_DECIMALS;
  return isUsable && typeof currency === "string" ? { currency, decimals } : NO_CURRENCY;
}

export const amountWriter = (unit) => (amount) => new Money(unit).named(amount).trim();

// The site's own key stands in for the reader's only for a hand that the site itself has just sent.
async function inclusionOf(claim, keys, evidence, house, amount) {
  if (!evidence) return skipped(t("inclusion.no_evidence"));
  if (!keys) return skipped(t("inclusion.unreadable_key"));
  const { proof, unreachable, fileName, log_keys } = evidence;
  if (!proof && fileName) return skipped(t("inclusion.no_proof_in_file"));
  if (!proof)
    return skipped(t(unreachable ? "inclusion.proof_unreachable" : "inclusion.not_signed_yet"));
  const home = homeOf(evidence, house);
  const bySiteKey = !fileName && keys.length === 0;
  const trust = {
    keys: bySiteKey ? log_keys : keys,
    rotations: (fileName && home?.rotations) || (proof.rotations ?? null),
    listed: (fileName && home?.log_keys) || log_keys,
    published: !fileName || home !== null,
  };
  const result = await checkInclusion(claim, evidence, trust, amount);
  if (bySiteKey && result.status === "passed")
    result.detail = paragraph(result.detail, t("inclusion.site_key"));
  return result;
}

/** Typed cards or a typed payout often fail only because the form has another table's terms. */
async function pointToTerms(claim, checks) {
  const name = ["Cards", "Payout"].find((each) => hasFailed(checks[each]));
  if (!name) return {};
  let advice = t("check.check_terms");
  for (const table of TABLES) {
    const { Cards, Payout } = (await checkClaim({ ...claim, ...table.terms })).checks;
    if (hasFailed(Cards) || hasFailed(Payout)) continue;
    advice = t("check.fits_table", { table: table.name, ...table.terms });
    break;
  }
  return { [name]: failed(paragraph(checks[name].detail, advice)) };
}

// An event that the page does not know may change what is owed, or how the hand is to be read.
function withoutJudging(checks, why) {
  const doubtful = Object.keys(checks).filter(
    (name) => name === "Payout" || hasFailed(checks[name]),
  );
  return Object.fromEntries(doubtful.map((name) => [name, skipped(why)]));
}

/** As `checkClaim` gives, with the Inclusion check beside the others. */
export async function judge({ claim, keys }, evidence, house, amount) {
  const result = await checkClaim({ ...claim, rows: evidence?.hand.rows ?? null }, amount);
  const dealt = { ...claim, cards: result.cards };
  const Inclusion = await inclusionOf(dealt, keys, evidence, house, amount);
  const checks = {
    ...result.checks,
    ...(evidence ? {} : await pointToTerms(claim, result.checks)),
    ...(Inclusion.tooNew ? withoutJudging(result.checks, Inclusion.detail) : {}),
    Inclusion,
  };
  return { ...result, checks };
}
