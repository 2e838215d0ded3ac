from repair.cli.main import main

raise SystemExit(main())
