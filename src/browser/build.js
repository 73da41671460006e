// Bundles the browser code into modules that the Worker serves.
