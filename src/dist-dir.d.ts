/** The folder that holds the bundles, the viewer and the script host. The bundler and the test runner define it. */
declare const DIST_DIR: string;
