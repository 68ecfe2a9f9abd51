/* data.hours, metres and seconds describe a sample of the synthetic trips, and data.paths the first of those.
 * Hours from 24 are those of the weekend. */
tv.page(
  { title: "Synthetic trips", lead: "Invented trips that together behave like the real ones. None is anybody's." },
  (main, data, receipt) => {
    const quantile = (values, rank) => [...values].sort((a, b) => a - b)[Math.floor(rank * (values.length - 1))];
    tv.figures(main, [
      { label: "Trips", value: receipt.results.trips },
      { label: "Median length", value: tv.distance(quantile(data.metres, 0.5)) },
      { label: "Median duration", value: tv.duration(quantile(data.seconds, 0.5)) },
      { label: "Detail", value: tv.distance(receipt.results.detail_m), note: "anything finer is a guess" },
    ]);

    const whole = data.paths.length === receipt.results.trips;
    const drawn = whole ? "All trips." : `An even sample of ${tv.number(data.paths.length)} trips.`;
    const section = tv.section(main, "Where", `${drawn} Busy ways are darker.`);
    const map = tv.map(section, { height: 640 });
    const periods = [
      ["All day", 0, 24],
      ["00–06", 0, 6],
      ["06–10", 6, 10],
      ["10–16", 10, 16],
      ["16–20", 16, 20],
      ["20–24", 20, 24],
    ];
    const draw = (index) => {
      const [, from, to] = periods[index];
      const paths = data.paths.filter((_, i) => data.hours[i] % 24 >= from && data.hours[i] % 24 < to);
      const opacity = Math.min(0.8, 4 / Math.sqrt(paths.length));
      map.draw({ lines: paths.map((path) => ({ path, width: 1, opacity })) });
    };
    tv.choice(section, { label: "Start", options: periods.map(([name]) => name), onChange: draw });

    const hours = [...Array(24).keys()];
    const perDay = (first, days) =>
      hours.map((hour) => data.hours.filter((start) => start === first + hour).length / days / data.hours.length);
    tv.bars(tv.section(main, "When", "The share of a week's trips that start in each hour of one day."), {
      labels: hours.map((hour) => String(hour).padStart(2, "0")),
      series: [
        { name: "Weekday", values: perDay(0, 5) },
        { name: "Weekend day", values: perDay(24, 2) },
      ],
      format: tv.percent,
      xLabel: `Hour (${receipt.settings.time_zone})`,
    });

    const chart = (parent, values, unit, xLabel) => {
      const most = quantile(values, 0.99);
      const samples = values.filter((value) => value <= most).map((value) => value / unit);
      const weights = samples.map(() => receipt.results.trips / values.length);
      tv.histogram(parent, { samples, weights, bins: 25, xLabel, yLabel: "Trips" });
    };
    const sizes = tv.section(main, "How far and how long", "The longest 1% are left out.");
    const [lengths, durations] = tv.columns(sizes, ["Length", "Duration"]);
    chart(lengths, data.metres, 1000, "Kilometres");
    chart(durations, data.seconds, 60, "Minutes");
  },
);
