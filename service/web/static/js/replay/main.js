// The replay page. The form is the one source of the claim: a link, a file or a changed card
// writes to it, and after any change every check is run afresh. An opened hand stays open, and is
// compared with the form, until the reader closes it or opens another.

import { paragraph, t } from "../language.js";
import { typedCredential } from "../ui/credentials.js";
import { byId, fill, onSubmit, say } from "../ui/dom.js";
import { claimOf } from "../verifier/checks.js";
import { OFFLINE, fetchHouse, isLocked } from "./evidence.js";
import { Finder, linkInAddress, wantedBy } from "./finder.js";
import { ClaimForm, Mistake } from "./form.js";
import { openHandFile, saveHandFile } from "./handfile.js";
import { amountWriter, judge, unitOf } from "./judge.js";
import { Stepper } from "./stepper.js";
import { RUBY, termsNamedBy } from "./tables.js";
import { showChecking, showVerdict, withdrawVerdict } from "./verdict.js";

const PROOF_POLL_MS = 1000;
const EXAMPLE = {
  ...RUBY,
  server_seed: "0123456789abcdef".repeat(4),
  client_seed: "lucky",
  commitment: "a8ae6e6ee929abea3afcfc5258c8ccd6f85273e0d4626d26c7279f3250f77c8e",
  cards: "H/44/517/3463",
  payout: 32,
};

const result = byId("result");
const form = new ClaimForm(onEdit);
const stepper = new Stepper(changeCards);
const finder = OFFLINE ? null : new Finder(() => open(followLink));
let house = null;
let evidence = null;
let beforeChanges = null;
let latestCheck = 0;
let latestOpening = 0;

/** Checks what is on screen. Gives the Mistake, if one keeps the tower from being drawn. */
async function check({ keepRow = false } = {}) {
  const thisCheck = ++latestCheck;
  const { unit } = form;
  result.ariaBusy = "true";
  showChecking();
  try {
    if (!crypto.subtle) throw new Error(paragraph(t("check.needs_https"), t("replay.use_saved")));
    const [inputs, amount] = [await form.read(), amountWriter(unit)];
    const { cards, checks, ...shuffled } = await judge(inputs, evidence, house, amount);
    if (thisCheck !== latestCheck) return null;
    const [claim, hand] = [{ ...inputs.claim, cards }, evidence?.hand];
    form.showMistake(inputs.mistake);
    stepper.show({ claim, hand, unit, ...shuffled }, { keepRow });
    showVerdict({ claim, hand, checks, unit, amount });
    result.hidden = false;
  } catch (error) {
    if (thisCheck !== latestCheck) return null;
    withdrawVerdict(t(error instanceof Mistake ? "verdict.see_field" : "verdict.see_notice"));
    if (!(error instanceof Mistake)) return say(byId("problem"), error.message);
    form.showMistake(error);
    return error;
  } finally {
    if (thisCheck === latestCheck) showControls();
  }
  return null;
}

function showControls() {
  const { hand, proof, fileName } = evidence ?? {};
  byId("opened").hidden = !evidence;
  if (fileName) fill(byId("source"), t("replay.against_file", { file: fileName }));
  else if (hand) fill(byId("source"), t("replay.against_record", hand));
  byId("save-hand").hidden = !proof;
  byId("undo").hidden = beforeChanges === null;
  byId("site-key").hidden = !(fileName && house && !form.fields.log_keys.value.trim());
  result.ariaBusy = "false";
}

function onEdit(field) {
  if (field.name === "cards") beforeChanges = null;
  if (!result.hidden || !byId("mistake").hidden) check({ keepRow: field.name !== "cards" });
}

function changeCards(cards) {
  beforeChanges ??= form.fields.cards.value;
  form.write({ cards });
  check({ keepRow: true });
}

/** A blank page learns the store's currency, and keeps whatever the reader has typed meanwhile. */
async function startBlank() {
  house = (await fetchHouse()) ?? house;
  if (latestOpening > 0) return;
  form.setUnit(unitOf(null, house));
  if (latestCheck > 0) await check({ keepRow: true });
  else showControls();
}

/**
 * Opens something in place of what is shown. `find` gives {values, found, place, problem}, each if
 * it has one. What was shown goes even if nothing is found, so it cannot pass for the new hand.
 */
async function open(find) {
  const thisOpening = ++latestOpening;
  latestCheck++;
  result.ariaBusy = "true";
  showChecking();
  say(byId("problem"));
  const [served, outcome] = await Promise.all([
    fetchHouse(),
    find().catch((problem) => ({ problem })),
  ]);
  if (thisOpening !== latestOpening) return;
  const { values = {}, found = null, place, problem } = outcome;
  house = served ?? house;
  finder?.show(place, problem);
  if (problem && !isLocked(problem)) say(byId("problem"), problem.message);
  [evidence, beforeChanges] = [found, null];
  form.setUnit(unitOf(evidence, house, values));
  form.replace(values);
  if (values.server_seed) return checkOpened(found);
  latestCheck++;
  result.hidden = true;
  showControls();
}

async function checkOpened(found) {
  const mistake = await check();
  if (mistake) {
    result.hidden = true; // its tower is that of an earlier hand
    mistake.field.focus();
  }
  if (found && !found.fileName)
    awaitProof(found).catch(({ message }) => say(byId("problem"), message));
}

async function awaitProof(found) {
  while (evidence === found && !found.proof) {
    await new Promise((resolve) => setTimeout(resolve, PROOF_POLL_MS));
    const wasUnreachable = found.unreachable;
    Object.assign(found, await found.fetchProof());
    const isNews = found.proof || found.unreachable !== wasUnreachable;
    if (evidence === found && isNews && !result.hidden) await check({ keepRow: true });
  }
}

/** What a link recorded outranks what the house says now, so a rewritten hand fails. */
async function followLink() {
  const link = linkInAddress();
  const wanted = finder && wantedBy(link);
  const { evidence: found, place, problem } = wanted ? await finder.find(wanted) : {};
  if (found)
    return { values: { ...claimOf(found.hand), ...(wanted.digest ? {} : link) }, found, place };
  if (!link.server_seed || wanted?.digest) return { place, problem };
  const { terms, doubt } = termsNamedBy(link);
  return { values: { ...terms, ...link }, place, problem: doubt ?? problem };
}

/** Opens what is not in the address, so that a reload does not bring back an earlier link. */
function openUnlinked(find) {
  if (location.hash) history.pushState(null, "", location.href.split("#")[0]);
  return open(find);
}

/** The form's buttons are at the foot of the page, and their answer is far above them. */
function goToAnswer(mistake = null) {
  if (!byId("problem").hidden) byId("problem").scrollIntoView();
  else (mistake?.field ?? byId("verdict")).focus();
}

onSubmit(form.element, async () => {
  say(byId("problem"));
  goToAnswer(await check());
});
onSubmit(byId("unlock"), async ({ credential }) => {
  typedCredential.value = credential.value.trim();
  await open(followLink);
  if (!byId("unlock").hidden) say(byId("problem"), t("finder.locked"));
});
byId("hand-file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (!file) return;
  openUnlinked(() => openHandFile(file).then((found) => ({ values: claimOf(found.hand), found })));
});
byId("undo").addEventListener("click", async () => {
  form.write({ cards: beforeChanges });
  beforeChanges = null;
  await check();
  byId("verdict").focus();
});
byId("site-key").addEventListener("click", async () => {
  form.fields.log_keys.value = house.log_key;
  await check({ keepRow: true });
  byId("verdict").focus();
});
byId("example").addEventListener("click", async () => {
  await openUnlinked(async () => ({ values: EXAMPLE }));
  goToAnswer();
});
byId("close-hand").addEventListener("click", () => openUnlinked(async () => ({})));
byId("save-hand").addEventListener("click", () => saveHandFile(evidence));
addEventListener("hashchange", () => open(followLink));
if (location.hash) open(followLink);
else startBlank();
