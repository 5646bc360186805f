" Vim takes any other .rules file for udev's or Snort's, so this overrides its guess, except in their folders.
autocmd BufNewFile,BufRead *.rules if expand("<afile>:p") !~# '/\%(udev\|polkit-1\|snort\|rules\.d\)/' | set filetype=regraft | endif
autocmd BufNewFile,BufRead *.graph setfiletype regraft
