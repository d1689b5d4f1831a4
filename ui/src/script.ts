/** The script that the server serves. A page without a bundler gets the SDK from it too. */

import "./index";

export * from "bida";
