import "bida/ui";
import { StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";

const { url } = document.querySelector("#app").dataset;

function App() {
  const [isShown, setShown] = useState(true);
  const [opened, setOpened] = useState("");
  // Each render passes a new function and new strings, as an app that memoizes nothing does.
  return (
    <>
      <button onClick={() => setShown(!isShown)}>Toggle</button>
      <output>{opened}</output>
      {isShown && (
        <div>
          <bida-unread url={url} user="42" />
          <bida-inbox
            url={url}
            user="42"
            token={window.tokenOf("42")}
            strings={{ chats: { title: "Buyers" } }}
            onbida-open={({ detail }) => setOpened(detail.chat)}
          >
            <p slot="footer">Help</p>
          </bida-inbox>
          <bida-conversation url={url} user="42" chat="user:carol" />
        </div>
      )}
    </>
  );
}

createRoot(document.querySelector("#app")).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
