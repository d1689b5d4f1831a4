/** The server's side of the tests. */

import { useUnread } from "bida/react";
import { renderToString } from "react-dom/server";
import { App } from "./app.js";

export const renderApp = (props: object) => renderToString(<App {...props} />);

const Orphan = () => useUnread();
export const renderWithoutProvider = () => renderToString(<Orphan />);
