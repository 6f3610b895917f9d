import { noSandbox } from "../../src/sandbox/open.ts";
import { behavesAsASandbox } from "./behaviour.ts";

behavesAsASandbox(() => noSandbox);
