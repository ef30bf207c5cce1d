from oncostrat.cli import main

raise SystemExit(main())
