import { it } from "node:test";
import "./gone.mjs";

it("loads", () => {});
