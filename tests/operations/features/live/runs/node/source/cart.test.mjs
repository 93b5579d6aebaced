import { describe, it, before } from "node:test";

describe("cart", () => {
  it("adds up", () => {});
  it.todo("rounds");
  it("hangs", { timeout: 20 }, () => new Promise((done) => setTimeout(done, 200)));
});
describe("ledger", () => {
  before(() => { throw new Error("no database"); });
  it("balances", () => {});
});
