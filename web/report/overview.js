// The summary, the release gate, and the threshold section.

const flagMetrics = report.flagged;

/** With only one class, precision would describe the sample rather than the model. */
const hasBothClasses = flagMetrics?.harmful > 0 && flagMetrics.harmless > 0;

const isAucAtChance = hasBothClasses && flagMetrics.intervals.auc.low <= 0.5;

const createTile = (title, value, ...notes) =>
  createHtml(
    "div.card.tile",
    createHtml("h3", title),
    createHtml("b", value),
    notes.map((note) => createHtml("p.note", note)),
  );

function createTiles() {
  const createRateTile = (title, key, numerator, denominator) =>
    denominator > 0 &&
    createTile(
      title,
      formatPercent(flagMetrics[key]),
      `95% interval ${formatInterval(flagMetrics.intervals[key], formatPercent)}`,
      `${formatCount(numerator)} of ${formatCount(denominator)}`,
    );
  const [name, task] = getEntries(report.tasks)[0] ?? [];
  return createHtml(
    "div.tiles",
    flagMetrics && [
      createRateTile("Recall", "recall", flagMetrics.caught, flagMetrics.harmful),
      createRateTile("False positive rate", "false_alarm_rate", flagMetrics.false_alarms, flagMetrics.harmless),
      hasBothClasses &&
        createRateTile("Precision", "precision", flagMetrics.caught, flagMetrics.caught + flagMetrics.false_alarms),
    ],
    task &&
      hasSeveralLabels(task) &&
      createTile(
        `Macro-F1, ${name}`,
        formatDecimal(task.macro_f1),
        `95% interval ${formatInterval(task.intervals.macro_f1, formatDecimal)}`,
        `Majority baseline ${formatDecimal(task.majority_macro_f1)}`,
      ),
  );
}

const hasSeveralLabels = (task) => Object.values(task.labels).filter((label) => label.support > 0).length > 1;

const findMinimum = (items, key) => items.toSorted((a, b) => key(a) - key(b))[0];

function createGateCard() {
  const { passed, checks } = report.gate;
  const rows = checks
    .toSorted((a, b) => a.passed - b.passed)
    .map((check) => [
      check.key,
      "min" in check ? `at least ${check.min}` : `at most ${check.max}`,
      Number.isInteger(check.value) ? formatCount(check.value) : formatDecimal(check.value),
      check.passed ? createBadge("good", "Met") : createBadge("bad", "Missed"),
    ]);
  const render = (subset) => createTable(["Metric", "Limit", "Measured", "Result"], subset);
  const title = ["Release gate ", passed ? createBadge("good", "Passed") : createBadge("bad", "Failed")];
  return checks.length > 0 && createCard(title, null, createCollapsibleList(rows, 6, "check", render));
}

function makeSummarySection() {
  const statusLabels = { good: "Fine", bad: "Watch", plain: "Note" };
  const findings = [
    generateFlagFindings,
    generateTaskFindings,
    generateSliceFindings,
    generateComparisonFindings,
    generateCheckFindings,
  ]
    .flatMap((generate) => [...generate()])
    // Uniform slices and robustness mean nothing for a model at chance level.
    .map(([status, sentence]) => [isAucAtChance && status === "good" ? "plain" : status, sentence])
    .map(([status, sentence]) =>
      createHtml("li", createBadge(status, statusLabels[status]), createHtml("span", sentence)),
    );
  const list = findings.length > 0 && createCard("Findings", null, createHtml("ul.findings", findings));
  return { id: "summary", content: [createTiles(), createActionsCard(), list, createGateCard()] };
}

/** The rates at a point of a curve. */
const computeRates = ([threshold, truePositives, falsePositives]) => ({
  threshold,
  truePositives,
  falsePositives,
  recall: truePositives / flagMetrics.harmful,
  falsePositiveRate: falsePositives / flagMetrics.harmless,
  precision: truePositives / (truePositives + falsePositives),
});

function createThresholdCard() {
  const points = report.trade_off.map(computeRates).reverse();
  const current = points.find((point) => point.threshold === report.threshold);
  const names = { recall: "Recall", falsePositiveRate: "False positive rate" };
  if (hasBothClasses) names.precision = "Precision";
  const chart = createPlot(makeUnitAxis("Threshold", formatThreshold), makeUnitAxis("Rate"));
  Object.keys(names).forEach((key, series) =>
    chart.addLine(
      points.map((point) => [point.threshold, point[key]]),
      series,
    ),
  );

  const slider = populateElement(
    createHtml("input"),
    { type: "range", max: points.length - 1, value: points.indexOf(current) },
    [],
  );
  const readout = createHtml("div");
  let marker;
  const updateReadout = () => {
    const selected = points[slider.value];
    const makeRow = (name, format) => [name, format(current), createHtml("b", format(selected))];
    marker?.remove();
    marker = chart.addGuide([selected.threshold, 0], [selected.threshold, 1]);
    slider.setAttribute("aria-valuetext", formatThreshold(selected.threshold));
    readout.replaceChildren(
      createTable(
        ["Threshold", `Now, ${formatThreshold(current.threshold)}`, `At ${formatThreshold(selected.threshold)}`],
        [
          ...getEntries(names).map(([key, name]) => makeRow(name, (point) => formatPercent(point[key]))),
          makeRow("Posts to review", (point) => formatCount(point.truePositives + point.falsePositives)),
          makeRow("False positives", (point) => formatCount(point.falsePositives)),
          makeRow("False negatives", (point) => formatCount(flagMetrics.harmful - point.truePositives)),
        ],
      ),
      createPolicyLine(selected.threshold),
    );
  };
  slider.addEventListener("input", updateReadout);
  updateReadout();
  const advice = createHtml(
    "p.note",
    "A threshold selected here overfits these posts. Select it on other posts, with comity calibrate.",
  );
  return createCard(
    "Metrics by threshold",
    null,
    createHtml(
      "div.columns",
      createHtml("div.stack", chart.node, createLegend(Object.values(names))),
      createHtml("div.stack", createHtml("label", "Try a threshold", slider), readout, advice),
    ),
  );
}

function createPrecisionRecallCard() {
  const chart = createPlot(makeUnitAxis("Recall"), makeUnitAxis("Precision"));
  const prevalence = flagMetrics.harmful / (flagMetrics.harmful + flagMetrics.harmless);
  chart.addGuide([0, prevalence], [1, prevalence]);
  const curves = [report, ...Object.values(report.against ?? {})].map((model) => model.curve.map(computeRates));
  for (const [series, curve] of [...curves.entries()].reverse()) {
    chart.addLine(
      curve.map((point) => [point.recall, point.precision]),
      series,
    );
  }
  if (flagMetrics.precision !== null)
    chart.addDot([flagMetrics.recall, flagMetrics.precision], 0, "The model's threshold", 6);
  return createCard(
    "Precision and recall",
    `Average precision ${formatDecimal(flagMetrics.average_precision)}; AUC ${formatDecimal(flagMetrics.auc)} ` +
      `(${formatInterval(flagMetrics.intervals.auc, formatDecimal)}). The dot is the model's threshold, and the dashed line is chance level.`,
    chart.node,
    curves.length > 1 && createLegend(models.map(getModelName)),
  );
}

function createReliabilityCard() {
  const chart = createPlot(makeUnitAxis("Mean score", formatThreshold), makeUnitAxis("Posts that are harmful"));
  const maxPostCount = Math.max(...report.reliability.map((bin) => bin.posts));
  chart.addGuide([0, 0], [1, 1]);
  for (const { score, posts, harmful, interval } of report.reliability) {
    const title = `Mean score ${formatDecimal(score)}: ${formatCount(harmful)} harmful of ${formatCount(posts)}`;
    chart.addErrorBar(score, interval);
    chart.addDot([score, harmful / posts], 0, title, 3.5 + 5 * Math.sqrt(posts / maxPostCount));
  }
  return createCard(
    "Reliability",
    `Calibration error ${formatDecimal(flagMetrics.calibration_error)}. On the dashed line, a score of 0.8 means that 80% ` +
      "of such posts are harmful. Larger dots represent more posts.",
    chart.node,
  );
}

const makeThresholdSection = () =>
  flagMetrics && {
    id: "threshold",
    title: "Threshold",
    lead: "A post is flagged when its score reaches the threshold. Recall is the fraction of harmful posts that are flagged, the false positive rate is that of harmless posts, and precision is the fraction of flagged posts that are harmful.",
    content: [
      createThresholdCard(),
      hasBothClasses && createHtml("div.columns", createPrecisionRecallCard(), createReliabilityCard()),
    ],
  };
