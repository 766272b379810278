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

const drawers = {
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
}
