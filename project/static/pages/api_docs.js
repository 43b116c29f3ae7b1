import { csrfToken } from "./api.js";

const main = document.querySelector("main");

SwaggerUIBundle({
  domNode: main,
  url: main.dataset.schema,
  deepLinking: true,
  validatorUrl: null,
  requestInterceptor(request) {
    // Lets "Try it out" work with the login as well as with a key.
    if (new URL(request.url, location).origin === location.origin) request.headers["X-CSRFToken"] = csrfToken();
    return request;
  },
});
