# Overrides the project's settings, so that the health check and the probes always find the server.
Http: { Host: 0.0.0.0, Port: 8080 }
