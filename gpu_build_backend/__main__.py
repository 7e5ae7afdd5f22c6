from gpu_build_backend.cli import main

raise SystemExit(main())
