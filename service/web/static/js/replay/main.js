// The replay page. The form is the one source of the claim: a link, a file or a changed card
// writes to it, and every check is then run afresh.

import { NEEDS_HTTPS } from "../ui/checklist.js";
import { typedCredential } from "../ui/credentials.js";
import { byId, onSubmit, say } from "../ui/dom.js";
import { checkClaim, claimOf, skipped } from "../verifier/checks.js";
import { checkInclusion } from "../verifier/inclusion.js";
import { fetchEvidence, fetchProof, openEvidence, saveEvidence } from "./evidence.js";
import { complaint, readClaim, writeFields } from "./form.js";
import { Stepper } from "./stepper.js";
import { showVerdict } from "./verdict.js";

const PROOF_POLL_MS = 1000;
const EXAMPLE = {
  server_seed: "0123456789abcdef".repeat(4),
  client_seed: "lucky",
  nonce: 1,
  commitment: "a8ae6e6ee929abea3afcfc5258c8ccd6f85273e0d4626d26c7279f3250f77c8e",
  cards: "H/44/517/3463",
  payout: 32,
};

const offline = "offline" in document.body.dataset;
const form = byId("claim");
const stepper = new Stepper(changeCards);
let evidence = null;
let beforeChanges = null;
let latestRun = 0;

function inclusionOf(claim) {
  if (!evidence) return skipped("It needs the hand’s file, or a key that may read the hand.");
  if (!evidence.proof) return skipped("The house has not yet signed a checkpoint over this hand.");
  return checkInclusion(claim, evidence.hand.player, evidence.proof, claim.log_keys);
}

async function run({ keepRow = false } = {}) {
  const thisRun = ++latestRun;
  const claim = readClaim(form);
  if (!claim) throw new Error(complaint(form));
  if (!crypto.subtle) throw new Error(`${NEEDS_HTTPS} Save the verifier and open that file.`);
  const result = await checkClaim({ ...claim, rows: evidence?.hand.rows });
  const checks = { ...result.checks, Inclusion: await inclusionOf(claim) };
  if (thisRun !== latestRun) return;
  stepper.show(claim, result, { keepRow });
  showVerdict(claim, evidence?.hand, checks);
  byId("save-hand").hidden = !evidence?.proof;
  byId("undo").hidden = beforeChanges === null;
  byId("result").hidden = false;
}

/** Runs a step of the page. If it fails, no earlier verdict is left standing beside the error. */
async function attempt(step) {
  say(byId("problem"));
  try {
    await step();
  } catch (error) {
    byId("result").hidden = true;
    say(byId("problem"), error.message);
    byId("problem").scrollIntoView({ block: "nearest" });
  }
}

function changeCards(cards) {
  beforeChanges ??= form.elements.cards.value;
  writeFields(form, { cards });
  attempt(() => run({ keepRow: true }));
}

/** Starts over with these values. A log key that the reader typed is kept: it outranks ours. */
function start(values, newEvidence = null) {
  const keys = form.elements.log_keys;
  const typed = keys.value.trim() && keys.dataset.typed ? { log_keys: keys.value } : {};
  form.reset();
  writeFields(form, { ...values, ...typed });
  evidence = newEvidence;
  beforeChanges = null;
  return run();
}

/** What a link recorded outranks what the house says now, so a rewritten hand fails. */
const startFrom = (found, link = {}) =>
  start({ ...claimOf(found.hand), ...link, log_keys: found.log_keys }, found);

async function awaitProof(found) {
  while (evidence === found && !found.proof) {
    await new Promise((resolve) => setTimeout(resolve, PROOF_POLL_MS));
    found.proof = await fetchProof(found.hand);
    if (evidence === found && found.proof) await run({ keepRow: true });
  }
}

/** The house's record of the hand that a link names, or null once the reader has been told why not. */
async function recordOf({ player, hand }) {
  try {
    return await fetchEvidence(player, hand);
  } catch (problem) {
    if ([401, 403].includes(problem.status)) byId("unlock").hidden = false;
    else say(byId("problem"), `The house gave no record of this hand. ${problem.message}`);
    return null;
  }
}

async function followLink() {
  const link = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  delete link.log_keys; // whoever wrote the link does not get to say which key is trusted
  byId("unlock").hidden = byId("result").hidden = true;
  const found = link.player && link.hand && !offline && (await recordOf(link));
  if (found) {
    await startFrom(found, link);
    await awaitProof(found);
  } else if (link.server_seed) {
    await start(link);
  }
}

onSubmit(form, async () => {
  beforeChanges = null;
  if (readClaim(form)?.server_seed !== evidence?.hand.fairness.server_seed) evidence = null;
  await attempt(run);
  byId("verdict").focus();
});
onSubmit(byId("unlock"), ({ credential }) => {
  typedCredential.value = credential.value.trim();
  attempt(async () => {
    await followLink();
    if (!byId("unlock").hidden) throw new Error("That key or token may not read this hand.");
  });
});
form.elements.log_keys.addEventListener("input", ({ target }) => (target.dataset.typed = "yes"));
byId("preset").addEventListener("change", ({ target }) =>
  writeFields(form, { ...target.selectedOptions[0].dataset }),
);
byId("hand-file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) attempt(async () => startFrom(await openEvidence(file)));
});
byId("undo").addEventListener("click", () => {
  writeFields(form, { cards: beforeChanges });
  beforeChanges = null;
  attempt(run).then(() => byId("verdict").focus());
});
byId("example").addEventListener("click", () => attempt(() => start(EXAMPLE)));
byId("save-hand").addEventListener("click", () => saveEvidence(evidence));
addEventListener("hashchange", () => attempt(followLink));
attempt(followLink);
