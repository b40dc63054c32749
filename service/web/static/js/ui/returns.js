// What a table returns to a best player. A table that may favour the player says so everywhere.

import { percent } from "./format.js";
import { pill } from "./grid.js";

export const bestReturn = ({ best_return: best }) =>
  best ? `about ${percent((best.low + best.high) / 2)}` : "not known";

export const edgeWarning = (table) =>
  table.player_edge && pill("warn", table.best_return ? "Player edge" : "Edge unknown");
