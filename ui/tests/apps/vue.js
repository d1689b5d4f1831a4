import "bida/ui";
import { createApp } from "vue/dist/vue.esm-bundler.js";

const { url } = document.querySelector("#app").dataset;

const app = createApp({
  // Vue wraps `strings` in a reactive proxy.
  data: () => ({
    url,
    isShown: true,
    opened: "",
    token: window.tokenOf("42"),
    strings: { chats: { title: "Buyers" } },
  }),
  template: `
    <button @click="isShown = !isShown">Toggle</button>
    <output>{{ opened }}</output>
    <div v-if="isShown">
      <bida-unread :url="url" user="42" />
      <bida-inbox :url="url" user="42" :token="token" :strings="strings" @bida-open="opened = $event.detail.chat">
        <p slot="footer">Help</p>
      </bida-inbox>
      <bida-conversation :url="url" user="42" chat="user:carol" />
    </div>`,
});
app.config.compilerOptions.isCustomElement = (name) => name.startsWith("bida-");
app.mount("#app");
