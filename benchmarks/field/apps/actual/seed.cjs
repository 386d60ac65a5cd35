// Usage: node seed.cjs ENV DATA URL PASSWORD
const [env, dataDir, serverURL, password] = process.argv.slice(2);
const api = require("node:module").createRequire(`${env}/`)("@actual-app/api");
const CATEGORIES = ["Travel", "Travel insurance", "Post", "Posters", "Stationery", "Repairs"];
const PAYEES = ["Finch", "Goldfinch", "Heron", "Heron Hire", "Swift", "Swift Couriers", "Wren", "Wren Print"];

(async () => {
  await api.init({ dataDir, serverURL, password });
  await api.runImport("Office", async () => {});
  const group_id = await api.createCategoryGroup({ name: "Running costs" });
  const categories = [];
  for (const name of CATEGORIES) categories.push(await api.createCategory({ name, group_id }));
  await api.createAccount({ name: "Petty cash" }, 0);
  await api.createAccount({ name: "Petty cash annex" }, 0);
  const card = await api.createAccount({ name: "Company card" }, 0);
  const rows = PAYEES.map((payee_name, n) => ({
    payee_name, date: `2025-03-1${n}`, amount: -1000 - 325 * n, notes: `Receipt 4${n}`, category: categories[4], cleared: false,
  }));
  await api.addTransactions(card, rows);
  await api.sync();
  await api.shutdown();
})();
