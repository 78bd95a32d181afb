// A policy's actions, and the policy line for a threshold.

/** `threshold` is not rounded, so that the policy reviews exactly the posts that the report counts. */
const createPolicyLine = (threshold) =>
  createHtml(
    "p.note",
    "In a policy, under [thresholds]: ",
    createHtml("code.policy-line", `score = { review = ${threshold} }`),
  );

function createActionsCard() {
  const rows = getEntries(report.actions).map(([name, action]) => [
    name,
    formatCount(action.posts),
    formatPercent(action.share),
    formatPercent(action.precision),
    formatPercent(action.share_of_harmful),
  ]);
  return (
    rows.length > 0 &&
    createCard(
      "Policy",
      "The precision of allow is the share of its posts that are harmless.",
      createTable(["Action", "Posts", "Share", "Precision", "Share of harmful posts"], rows),
    )
  );
}
