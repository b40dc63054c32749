// Follows the game's messages. They are for display only: money moves by the calls to the wallet.

const game = document.getElementById("game");
const balance = document.getElementById("balance");
const news = document.getElementById("news");
const { opening, currency, decimals } = balance.dataset;

const words = (amount) => `${(amount / 10 ** decimals).toFixed(decimals)} ${currency}`;

const shown = {
  ready: () => (news.value = "The game is ready"),
  "balance.changed": (message) => (balance.value = words(message.balance)),
  "hand.started": ({ hand, stake, free }) =>
    (news.value = free ? `Hand ${hand} is a free round` : `Hand ${hand} staked ${words(stake)}`),
  "hand.ended": ({ hand, payout }) => (news.value = `Hand ${hand} paid ${words(payout)}`),
  // The game itself takes a player who leaves to `lobby_url`. Any other stays to read why it ended.
  "session.ended": () => {
    news.value = "Your session has ended.";
    document.getElementById("again").hidden = false;
  },
};

balance.value = words(opening);

window.addEventListener("message", ({ source, origin, data }) => {
  // Any page can post a message here, so take only those of our own frame and the game's origin.
  if (source !== game.contentWindow || origin !== new URL(game.src).origin) return;
  shown[data.type]?.(data);
});
