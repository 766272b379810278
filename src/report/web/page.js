// Draws each figure of a page with Chart.js. A figure's class names its drawer, and its script holds the data.
"use strict";
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const palette = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#b8a800"];
const colour = (index) => palette[index % palette.length];
const titled = (text) => ({display: text !== "", text});

function axis({title, logarithmic, categories}) {
  const scale = {type: logarithmic ? "logarithmic" : "linear", title: titled(title), ticks: {maxTicksLimit: 8}};
  if (categories.length > 0) scale.ticks = {stepSize: 1, callback: (position) => categories[position]};
  return scale;
}

function stacked({x, y, labels, series}) {
  const datasets = series.map(({name, values}, index) => ({label: name, data: values, backgroundColor: colour(index)}));
  const scales = {x: {stacked: true, title: titled(x), ticks: {maxTicksLimit: 16}}, y: {stacked: true, title: titled(y)}};
  const plugins = {legend: {labels: {boxWidth: 12}}};
  const gaps = labels.length > 64 ? {barPercentage: 1, categoryPercentage: 1} : {};
  return {type: "bar", data: {labels, datasets}, options: {scales, plugins, ...gaps}};
}

// Paints rectangles on a chart's own axes. There are too many for each to be one of its elements.
function painter(paint) {
  return {
    id: "painter",
    beforeDatasetsDraw({ctx, chartArea: {left, top, width, height}, scales: {x, y}}) {
      ctx.save();
      ctx.beginPath();
      ctx.rect(left, top, width, height);
      ctx.clip();
      paint((x0, x1, y0, y1, fill, opacity) => {
        if (x1 < x.min || x0 > x.max) return;
        const [across, down] = [x.getPixelForValue(x0), y.getPixelForValue(y0)];
        ctx.fillStyle = fill;
        ctx.globalAlpha = opacity;
        ctx.fillRect(across, down, x.getPixelForValue(x1) - across, y.getPixelForValue(y1) - down);
      });
      ctx.restore();
    },
  };
}

function zooming(total) {
  return {
    id: "zooming",
    start(chart) {
      const show = (from, length) => {
        const min = Math.min(Math.max(from, 0), total - length);
        Object.assign(chart.options.scales.x, {min, max: min + length});
        chart.update();
      };
      chart.canvas.addEventListener("wheel", (event) => {
        event.preventDefault();
        const {min, max} = chart.scales.x;
        const fixed = chart.scales.x.getValueForPixel(event.offsetX);
        const length = Math.min(Math.max((max - min) * (event.deltaY > 0 ? 1.4 : 1 / 1.4), total / 1e6), total);
        show(fixed - (fixed - min) * length / (max - min), length);
      });
      chart.canvas.addEventListener("mousemove", (event) => {
        const {min, max, width} = chart.scales.x;
        if (event.buttons === 1) show(min - event.movementX * (max - min) / width, max - min);
      });
      chart.canvas.addEventListener("dblclick", () => show(0, total));
    },
  };
}

const drawers = {
  bars: stacked,
  sizes: stacked,

  strip({unit, total, series}) {
    const chart = stacked({x: unit, y: "", labels: [""], series});
    chart.options.indexAxis = "y";
    Object.assign(chart.options.scales.x, {max: total, ticks: {includeBounds: false}});
    return chart;
  },

  timeline({unit, total, functions, lanes}) {
    const datasets = functions.map((label, index) => ({label, data: [], backgroundColor: colour(index)}));
    const scales = {
      x: {min: 0, max: total, title: titled(unit), ticks: {includeBounds: false}, grid: {display: false}},
      y: {
        min: -0.5, max: lanes.length - 0.5, reverse: true, title: titled("rank"), grid: {display: false},
        ticks: {precision: 0, includeBounds: false, callback: (lane) => lanes[lane]?.rank},
      },
    };
    const spans = painter((rectangle) => lanes.forEach((lane, row) => {
      for (const [start, end, name, percent] of lane.spans) {
        rectangle(start, end, row - 0.42, row + 0.42, colour(name), percent / 100);
      }
    }));
    const options = {scales, plugins: {legend: {onClick: null, labels: {boxWidth: 12}}}};
    return {type: "scatter", data: {datasets}, options, plugins: [spans, zooming(total)]};
  },

  matrix({ranks, width, bytes}) {
    const most = Math.max(...bytes.map((row) => Math.max(...row)), 1);
    const side = (title) => ({
      min: -0.5, max: ranks - 0.5, title: titled(title), ticks: {precision: 0, includeBounds: false}, grid: {display: false},
    });
    const cells = painter((rectangle) => bytes.forEach((row, from) => row.forEach((amount, to) => {
      const [x, y] = [to * width - 0.5, from * width - 0.5];
      if (amount > 0) rectangle(x, x + width, y, y + width, colour(0), 0.12 + 0.88 * Math.sqrt(amount / most));
    })));
    const title = titled(`Bytes between ranks; the darkest cell has ${most.toLocaleString("en")}`);
    const options = {scales: {x: side("receiver"), y: {...side("sender"), reverse: true}}, plugins: {title}};
    return {type: "scatter", data: {datasets: []}, options, plugins: [cells]};
  },

  curves({title, x, y, curves}) {
    const names = [...new Set(curves.map((curve) => curve.name))];
    const datasets = curves.map(({name, style, points}) => ({
      label: name,
      data: points,
      borderColor: colour(names.indexOf(name)),
      backgroundColor: colour(names.indexOf(name)),
      borderWidth: 1.5,
      borderDash: style === "dashed" ? [5, 4] : [],
      showLine: style !== "dots",
      pointRadius: style === "dashed" ? 0 : style === "dots" ? 2.5 : 1.5,
    }));
    const isFirstOfItsName = (item) => curves.findIndex((curve) => curve.name === item.text) === item.datasetIndex;
    const legend = {display: names.length <= 12, labels: {boxWidth: 12, filter: isFirstOfItsName}};
    const options = {scales: {x: axis(x), y: axis(y)}, plugins: {title: titled(title), legend}};
    return {type: "scatter", data: {datasets}, options};
  },
};

for (const figure of document.querySelectorAll("figure")) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  new Chart(figure.querySelector("canvas"), drawers[figure.className](data));
  figure.dataset.drawn = "yes";
}
