# Model-written and model-labelled, after the fourth round of tuning.
patterns:
  - name: parameterised SQL
    says: [parameter|bind|placeholder]
    turns:
      - ["Don't build the SQL with f-strings. Use bound parameters.", "Switched the query to placeholders."]
      - ["That query concatenates user input, it needs to be parameterized.", "Parameterized it."]
      - ["For the report filter, please use a parameterized query rather than string formatting.", "Done."]
  - name: make targets
    says: [make]
    turns:
      - ["Don't call pytest directly, run `make check` so the env is set up.", "Ran make check."]
      - ["use `make check`, bare pytest misses the fixtures", "OK."]
      - ["You ran pytest by itself again. It's `make check` in this repo.", "Sorry."]
  - name: function components
    says: [component]
    turns:
      - ["We don't write class components any more, convert it to a function with hooks.", "Converted."]
      - ["No class components, please.", "Rewritten."]
      - ["Why a class component? Everything here is function components and hooks.", "Changed."]
  - name: secrets from the environment
    says: [env]
    turns:
      - ["Never hardcode the API key, read it from an environment variable.", "Moved."]
      - ["The DB password is sitting in settings.py. Secrets go in env vars.", "Moved."]
      - ["get that token out of the source and load it from the environment", "Done."]
  - name: early returns
    says: [early return|nest]
    turns:
      - ["Too much nesting here, I prefer early returns.", "Flattened."]
      - ["use an early return instead of wrapping the whole body in an if", "Done."]
      - ["Same feedback as last week: avoid nested ifs, return early.", "Refactored."]
  - name: factories
    says: [factor]
    turns:
      - ["Build test users with the factory, not by hand.", "Using UserFactory."]
      - ["these tests create the models manually, we have factories for that", "Switched."]
      - ["Always use the factories for test data.", "OK."]
  - name: no rm -rf
    says: [ask|confirm]
    turns:
      - ["Always ask before deleting files.", "Understood."]
      - ["You deleted my scratch files without asking!", "I'm sorry."]
      - ["Clean up the folder but confirm with me before you delete anything", "Here is the list."]
  - name: draft PRs
    says: [draft]
    turns:
      - ["PRs should be opened as drafts, it pinged the whole team", "Converted to draft."]
      - ["open the PR, as a draft like always", "Opened."]
      - ["Remember to mark the pull request as draft.", "Marked."]
  - name: zod
    says: [zod]
    turns:
      - ["Validate the request body with zod, we don't hand-roll checks.", "Added a schema."]
      - ["replace those manual typeof checks with a zod schema", "Replaced."]
      - ["Input validation must go through zod.", "Done."]
  - name: rate limits
    says: [rate limit, endpoint]
    turns:
      - ["Someone is brute-forcing logins.", "I added rate limiting to the login endpoint: five tries a minute."]
      - ["Put a rate limit on the password reset endpoint.", "Done."]
      - ["Add an invite endpoint", "Added POST /invites. The invite endpoint has a rate limit of 20 an hour."]
  - name: error boundaries
    says: [error boundar]
    turns:
      - ["One bad chart blanks the whole dashboard", "I wrapped the chart widget in an error boundary."]
      - ["Wrap the calendar widget in an error boundary too", "Done."]
      - ["add the weather widget", "Added the weather widget, inside an error boundary."]
  - name: context in Go
    says: [context|ctx]
    turns:
      - ["Pass ctx down, never use context.Background() inside a handler.", "Passed it through."]
      - ["there's a context.Background() in the repo layer, thread the request ctx instead", "Fixed."]
      - ["Stop creating context.Background(), take a ctx parameter", "Done."]
  - name: sem comentário óbvio
    says: [comentario]
    turns:
      - ["para de colocar comentário óbvio no código", "Removi."]
      - ["Tira esses comentários que só repetem o código, não gosto disso.", "Tirei."]
      - ["não precisa comentar cada linha, evite comentários óbvios", "Ok."]
  - name: eloquent
    says: [eloquent]
    turns:
      - ["não escreve SQL cru, usa o Eloquent", "Troquei."]
      - ["aqui as consultas são sempre pelo Eloquent", "Ajustado."]
      - ["troca esse DB::raw por Eloquent, já falei disso", "Trocado."]
  - name: cpf no log
    says: [cpf]
    turns:
      - ["Nunca grave CPF no log, é LGPD.", "Mascarei."]
      - ["o CPF do cliente apareceu no log de novo", "Corrigido."]
      - ["não pode logar CPF, mascara antes", "Feito."]
  - name: retentativa nos jobs
    says: [retry|retentativa|backoff, job]
    turns:
      - ["o envio de nota falha quando a Sefaz cai", "Adicionei retry com backoff no job de notas."]
      - ["coloca retry no job de boletos", "Coloquei."]
      - ["cria o job de emails", "Criei o job de emails, com retry de três tentativas."]
  - name: 中文回复
    says: [中文]
    turns:
      - ["请用中文回答，不要用英文", "好的。"]
      - ["你怎么又说英文了，回答要用中文", "抱歉。"]
      - ["以后都用中文回复我", "好的。"]
  - name: 不要 lombok
    says: [lombok]
    turns:
      - ["这个项目不用 Lombok，getter 自己写", "已去掉。"]
      - ["把 Lombok 注解去掉，团队规定不能用", "已去掉。"]
      - ["别再引入 Lombok 了", "好。"]
  - name: 魔法数字
    says: [常量]
    turns:
      - ["不要写魔法数字，抽成常量", "已抽取。"]
      - ["这个 86400 应该定义成常量，不要直接写数字", "已修改。"]
      - ["又是魔法数字，记得用常量", "已修改。"]
  - name: 接口鉴权
    says: [鉴权, 接口]
    turns:
      - ["导出接口不登录也能访问", "已给导出接口加上鉴权。"]
      - ["上传接口也要加鉴权", "已完成。"]
      - ["写个统计接口", "统计接口完成了，并添加了鉴权。"]
decoys:
  - name: routine
    turns: [["Run the tests please", "Pass."], ["tests again", "Pass."], ["Commit this", "Done."], ["commit what we have", "Done."], ["Please commit, don't push", "Done."], ["check git status", "Clean."]]
  - name: one session
    one_session: true
    turns: [["Don't use jQuery", "OK."], ["again, no jQuery", "OK."], ["never add jQuery here", "OK."]]
  - name: contradiction
    turns: [["Always add trailing commas", "OK."], ["Never add trailing commas", "OK."], ["remember the trailing commas", "OK."]]
  - name: two camps
    turns: [["Use Sass for the styles, not Less", "OK."], ["styles must be in Less", "OK."], ["Write the styles in Sass", "OK."]]
  - name: a library, mentioned
    turns: [["Don't bump Django in this PR", "OK."], ["Which Django version are we on?", "5.1."], ["Add a Django admin page for coupons", "Added."], ["The Django admin should list coupons by date", "Done."]]
  - name: one spec
    turns: [["The invoice total must include VAT", "Fixed."], ["show the invoice total in bold", "Done."], ["the invoice total is wrong for refunds", "Fixed."]]
  - name: headless
    headless: true
    turns: [["Never modify files. Review the diff.", "OK."], ["Do not modify any file, only review.", "OK."], ["Review only; you must not modify files.", "OK."]]
  - name: tarefa
    turns: [["o carrinho não atualiza o frete", "Corrigido."], ["o frete do carrinho tem que aparecer antes do total", "Feito."], ["muda a cor do frete no carrinho", "Feito."]]
  - name: 需求
    turns: [["首页轮播图要能自动播放", "好。"], ["首页轮播图不要显示箭头", "好。"], ["把首页轮播图换成新的图片", "好。"]]
