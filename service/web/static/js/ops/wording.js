// The API's messages name its fields and options. The dashboard has labels and pickers for those.

import { inWords } from "../ui/format.js";

const LIMIT = /\b(min|max)_(stake|buy_in|balance|payout)\b/g;
const FIELD = /(?<=^|[.;] )([a-z_]+): (?=[A-Z])/g;
const HOW_TO_MAP = / (If it is, map|If yours has other|Map the right|Say what it means|To go by the).*/;
const BOUNDS = { min: "the least", max: "the largest" };

export const plainly = (message) =>
  message
    .replace(HOW_TO_MAP, " Say below how to read the file.")
    .replace("once `wallet.pending` is null", "once it has")
    .replace(LIMIT, (_, bound, what) => `${BOUNDS[bound]} ${what.replace("_", "-")}`)
    .replace(FIELD, (_, name) => `${inWords(name)}: `)
    .replace(/(^|\. )the /g, "$1The ");
