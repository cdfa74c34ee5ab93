from anamnesis.cli import main

main()
