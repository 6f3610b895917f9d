import { testUnderFaults } from "../faults/ordeal.ts";

testUnderFaults("SQLite");
