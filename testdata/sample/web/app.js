const express = require("express");
const { loadSettings } = require("./settings");

const settings = loadSettings({ port: process.env.PORT });
const products = [
  { name: "Kettle", category: "kitchen" },
  { name: "Desk lamp", category: "office" },
];

const app = express();
app.use(express.json());

app.get("/products", (req, res) => {
  const categories = req.query.category || [];
  const matches = products.filter((product) => categories.indexOf(product.category) >= 0);
  res.json(matches.slice(0, settings.pageSize));
});

app.get("/continue", (req, res) => {
  const next = String(req.query.next);
  res.redirect(new URL(next, settings.origin).origin === settings.origin ? next : "/products");
});

app.listen(settings.port, "127.0.0.1");
