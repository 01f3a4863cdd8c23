#!/usr/bin/env node
import modules from "node:module";

// From Node 22, this saves compiling the bundles again at every start.
(modules as { enableCompileCache?(): void }).enableCompileCache?.();
void import("./main.js");
