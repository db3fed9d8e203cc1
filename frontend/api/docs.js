/** Shows the OpenAPI schema with Swagger UI, which the page has loaded from this site. */

const reference = /** @type {HTMLElement} */ (document.getElementById("reference"));

Reflect.get(
  window,
  "SwaggerUIBundle",
)({
  domNode: reference,
  url: reference.dataset.schema,
  docExpansion: "none",
  defaultModelsExpandDepth: -1,
  // By default the schema's address is sent to a validator on another host.
  validatorUrl: null,
});
