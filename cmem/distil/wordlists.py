"""The words that the tokeniser knows. Spelled without accents; `_` joins the words of a phrase.

Each cue is a part that a word plays in an instruction, so that one grammar serves every language.
"""

ENGLISH = {
    "never": "never never_ever no_more under_no_circumstances",
    "dont": """dont do_not avoid stop quit must_not mustnt should_not shouldnt no_need_to i_dont_want i_do_not_want
        i_dont_like i_hate we_dont we_do_not refrain_from stay_away_from lets_not enough_with""",
    "banned": """not_allowed isnt_allowed arent_allowed forbidden banned prohibited off_limits not_ok not_acceptable
        dont_belong doesnt_belong do_not_belong does_not_belong""",
    "no": "no not zero",
    "instead": "instead_of rather_than in_place_of as_opposed_to and_not but_not",
    "without": "without unless",
    "hint": "instead another should_have wrong belongs told",
    "always": "always",
    "must": """must make_sure be_sure_to ensure has_to have_to needs_to_be need_to_be is_required are_required mandatory
        prefer i_prefer id_prefer id_rather stick_to stick_with only_use use_only""",
    "should": "should needs need belongs belong go_in goes_in live_in lives_in i_want id_like",
    "remember": """remember remember_to remember_that dont_forget dont_forget_to do_not_forget_to never_forget_to
        you_forgot you_forgot_to you_forgot_the you_keep_forgetting_to you_always_forget_to you_didnt you_did_not
        you_skipped you_missed you_left_out""",
    "standing": """from_now_on going_forward in_the_future as_a_rule by_convention convention house_rule
        house_style our_rule policy everywhere anywhere every every_time each_time whenever as_always as_usual
        in_this_repo in_this_project in_this_codebase this_repo this_project this_codebase our_codebase our_standard
        i_told_you ive_told_you i_already_told_you as_i_said like_i_said i_said i_keep_telling_you how_many_times
        reminder like_last_time same_as_last_time same_as_before next_time""",
    "again": "again yet_again",
    "once": """for_now yet this_time today right_now at_the_moment for_the_moment temporarily just_this_once
        for_this_one""",
    "blame": "why_is why_are why_would_you why_did_you why_are_you why_do_you you_keep youre_still you_always you_just",
    "you": "you youve youre",
    "we": "we",
    "remove": "remove removed removing drop delete get_rid_of strip take_out lose ditch skip kill",
    "replace": "replace swap switch change convert migrate",
    "use": "use uses using used go_through",
    "add": """add adds added adding put include includes included introduce introduced implement implemented set sets
        attach attached apply applied enforce enforced enforces require requires stores checks gave give enable enabled
        now_has now_takes now_sends now_carries""",
    "wrap": "wrap wrapped wraps guard guarded protect protected",
    "verb": """keep write run store save make name call go do pass return raise throw read send ask check open create
        leave move place follow update mark sort split handle catch declare define format import load start end prefix
        answer reply respond explain show tell be get let take wait poll inject extract reuse cover log
        validate""",
    "link": """to in on out_of for into onto around across of at from by as per inside under behind over via through
        with""",
    "article": "a an the its their our your my some each all this that these those both any",
    "and": "and but so because since or then which when if while where otherwise",
    "filler": """please pls ok okay also just hey hmm oh ugh wait well yeah yes nope actually now btw and but so lets
        can_you could_you would_you thanks note important look sorry seriously""",
    "state": """have need know think understand see worry worries problem problems rush thanks idea luck way wonder
        longer care mind sure remember_why work working works matter""",
}

PORTUGUESE = {
    "never": "nunca jamais nunca_mais chega_de proibido e_proibido em_hipotese_alguma",
    "dont": """evite evita evitar pare_de para_de nao_quero nao_gosto_de nao_e_pra nao_e_para nao_pode nao_podem
        nao_deve nao_devem nao_devemos nada_de""",
    "banned": "nao_e_permitido nao_sao_permitidos esta_proibido",
    "no": "nao nenhum nenhuma",
    "instead": "em_vez_de em_vez_do em_vez_da ao_inves_de ao_inves_do ao_inves_da no_lugar_de no_lugar_do e_nao",
    "without": "sem",
    "hint": "errado errada",
    "always": "sempre",
    "must": """tem_que tem_de temos_que deve devem devemos precisa_ser precisam_ser obrigatorio garanta certifique_se
        prefira prefiro so_use so_usa e_pra e_para""",
    "should": "precisa precisam precisa_de deveria deveriam quero vai_em vao_em fica ficam",
    "remember": """lembra lembre lembra_de lembre_de lembre_se lembre_se_de lembra_que nao_esqueca nao_esqueca_de
        nao_esquece nao_esquece_de esqueceu esqueceu_de voce_esqueceu voce_esqueceu_de faltou""",
    "standing": """daqui_pra_frente daqui_para_frente daqui_em_diante de_agora_em_diante a_partir_de_agora por_padrao
        o_padrao convencao toda_vez toda_vez_que sempre_que todo toda qualquer neste_projeto nesse_projeto neste_repo
        nesse_repo o_projeto ja_falei ja_disse ja_te_falei ja_pedi como_eu_disse como_sempre mais_uma_vez
        da_proxima_vez""",
    "again": "de_novo novamente outra_vez",
    "once": "por_enquanto por_ora ainda hoje desta_vez dessa_vez temporariamente",
    "blame": "por_que por_que_voce voce_continua voce_sempre",
    "you": "voce vc",
    "we": "a_gente",
    "remove": "remova remove tira tire apaga apague",
    "replace": "troca troque substitua substitui muda mude converta converte",
    "use": "use usa usar usamos usei usando usou utilize utiliza utilizar utilizamos",
    "add": """adicione adiciona adicionar adicionei adicionado adicionada coloca coloque colocar coloquei inclua inclui
        incluir poe ponha bota botei acrescente acrescenta acrescentei implemente implementa implementei aplique aplica
        apliquei exige defini configurei""",
    "wrap": "envolva envolve envolvi proteja protege protegi",
    "verb": """faca faz fazer escreva escreve escrever escrevemos crie cria criar rode roda rodar mantenha mantem deixa
        deixe guarde guarda guardamos salve salva passe passa responda responde abra abre leia mova chame chama criei
        deixamos""",
    "link": "em no na nos nas ao aos para pra pro por pelo pela com num numa dentro como",
    "of": "de do da dos das",
    "article": "o a os as um uma uns umas esse essa esses essas este esta seu sua nosso nossa cada todos todas",
    "and": "e mas porque pois ou entao que quando se senao",
    "filler": "por_favor pf ok olha ei opa ah bom tambem so agora aqui e mas entao pode obrigado valeu espera",
    "state": """sei entendi entendo funciona funcionou funcionam esta estao ta e foi tem consigo consegui acho aparece
        carrega abre deu da era vi precisa ha existe problema""",
}

CHINESE = {
    "never": "禁止 严禁 永远不要 永远别 绝不 绝对不要 绝对不能 千万别 千万不要 一律不 不要再 别再 从不 不得",
    "dont": "不要 别 不许 不准 不允许 避免 不应该 不该 不可以 不能 请勿 不喜欢 不用",
    "instead": "而不是 而非",
    "no": "不是",
    "always": "一律 始终 统一 都要 都得 都用 都必须 一定要 务必 永远",
    "must": "必须 只能 只用 确保 优先 尽量",
    "should": "要 应该 需要 应当",
    "remember": "记得 记住 别忘了 不要忘了 不要忘记 别忘记 你忘了 又忘了 忘了 又没 漏了",
    "standing": """以后 今后 从现在起 从现在开始 每次 每个 所有 任何 规范 约定 这个项目 本项目 我们项目 说过 说了多少次
        再说一遍 再说一次 提醒 下次 老规矩""",
    "again": "又 怎么又 你又",
    "once": "先不 先别 暂时 这次 今天 暂且",
    "blame": "怎么 为什么 你怎么 你为什么 你总是",
    "we": "我们 咱们",
    "remove": "删掉 去掉 删除 移除",
    "swap": "改成 改为 换成 改用 替换成 替换为 换用",
    "use": "用 使用 采用 用了 使用了 走",
    "add": """加 加上 加了 加上了 添加 添加了 增加 增加了 加入 加入了 补上 补了 补上了 引入 引入了 设置了 带上 加个
        加一个 实现了""",
    "verb": "写 放 放到 放在 保持 跑 运行 执行 存 保存 存储 读 读取 做 写成 调用 返回",
    "link": "给 为 在 对 把 将 从 里 中 上 里面 到 的 时 的时候",
    "article": """一个 一下 这个 那个 这些 那些 这里 那里 这样 这种 一些 个 了 吧 啊 呢 哦 都 也 还 再 是 就 有 我 你
        已 已经 过""",
    "and": "防止 用来 和 并 并且 但是 因为 所以 或者 然后 如果 否则 以及",
    "filler": "请 麻烦 帮我 另外 还有 注意 好的 对了 不对 顺便 同时 同样 现在",
    # Ordinary words that hold a cue's character.
    "": """别名 区别 分别 特别 级别 类别 识别 别人 别的 主要 重要 只要 要求 摘要 必要 用户 用例 应用 引用 作用 费用 通用
        复用 禁用 启用 可用 信用 加载 加密 加班 参加 加速 上传 上线 线上 上下文 中间件 中心 对象 对齐 对账 行为 存在
        库存 内存 个人 时区 时长 大写 小写 缩写 重写 并发 合并 过期 过滤 通过 有效 优先级 只读""",
}

# What a sentence may mention, for `tokeniser.mentions`.
MENTIONS = {
    "assent": """yes yeah yep yup y sure ok okay agreed agree lgtm approved go_ahead go_for go_with do_it do_that
        lets_do lets_go sounds_good proceed sim pode bora fechado beleza isso concordo 好 可以 行 对 對 同意""",
    "pointer": "it its that thats this these those they both same but and so isso isto ele ela mas 它 但 这样 這樣 那",
    "demonstrative": "this these those here above earlier esse essa este esta 这个 這個 那个 那個",
    "standing": """always never dont do_not should must prefer avoid only instead keep from_now every sempre nunca nao
        deve 不要 一律 以后 以後 必须 必須""",
    "lasting": """always never ever prefer from_now remember keep_in decided sempre nunca prefiro daqui decidimos 一律
        以后 以後 总是 總是 决定 決定""",
    "ban": "dont do_not stop avoid please_dont please_do nao evite 不要 别 別",
    "hedge": "maybe may_be think thinking wonder wondering likely seems appears could would talvez acho 感觉 感覺 可能",
    "narration": "im ill next_im let_me lets i_need we_need vou vamos 我来 我來 帮我 幫我",
    "fault": "cause problem issue bug currently still wrong missing broken causa problema 原因 根因 问题 問題 导致",
    "limit": "only cannot cant doesnt requires must intentionally by_design unless so_pode 只能 不能 无法 無法",
    "undo": "revert undo roll_back rollback desfaz desfaca reverte reverta 撤销 撤銷 回滚 还原 還原",
    "done": "done finished added wrote written built implemented shipped pronto pronta feito fiz 好了 完成 做完",
    "cleared": """unblocked approved granted arrived resolved renewed succeeded shipped came_through liberou liberado
        liberada aprovou aprovado aprovada chegou desbloqueado 批了 批下来 开通了 通过了 拿到了 解决了 到了""",
    "gone": "is_gone are_gone is_out was_removed were_removed removido removida de_existir 删了 拿掉了 已移除 已下线",
    "changed": """switch switched switching change changed move moved moving migrate migrated migrating replace replaced
        swap swapped convert raised lowered troca trocar troque troquei trocamos muda mudar mude mudei mudamos migra
        migrar migrei migramos alterei substitui 改成 改为 改用 改由 换成 换到 换用 替换 迁到 迁移到""",
    "doubt": "not no hasnt havent isnt cant cannot still until if once when nao ainda se quando 没 沒 未 不 等 如果",
    "bugfix": "bug error fails failing broken crash crashes wrong fix erro falha corrige corrija 报错 錯誤 修复 修正",
    "refactor": "refactor rename extract simplify cleanup clean_up tidy refatora renomeia 重构 重構 简化 簡化",
    "feature": "add implement build create support introduce adiciona adicione cria crie implementa 加 实现 實作",
    "chore": "commit push rebase merge lint typo bump pr changelog run_the roda 提交",
}

# Words around a fact that say nothing of its subject.
FRAME = """decide chose choose go keep use switch change move drop plan step start finish today tomorrow block wait
    todo yes ok hm hmm decidimos vamos ficar ficarem manter guardar 保留
    trocar mudar migrar alterei amanha passo proximo 决定 決定 下一步 明天"""

# Words that tell a language.
TYPICAL = {
    "en": "the to is and of in you we it for with not this that always never",
    "pt": "nao nunca sempre de que em um uma pra para com os na nas usa voce aqui por e o",
}

# Cues that also say what a rule is about.
TELLING = "wrap wrapped wraps import format raise throw catch sort prefix inject poll"

# Words that mean one thing in a rule. Each row ends in `;`, and its first word names it.
ALIKE = """database db banco_de_dados banco 数据库; mock mocks stub fake mockar mocka mocke mockado 模拟;
    secret credential password api_key token segredo senha credencial chave_de_api 密钥 密码 秘钥 凭证;
    hardcode hard_code hard_coded hard_coding chumbado chumbar 硬编码 写死;
    environment env env_var environment_variable variavel_de_ambiente variaveis_de_ambiente 环境变量;
    log logger logging logs logar 日志; print println printf 打印; comment comentario comentar 注释;
    docstring doc_comment jsdoc; documentation docs documentacao 文档;
    changelog change_log release_notes 更新日志 变更日志; data dados 数据;
    timestamp datetime time date datas horario 时间戳 时间 日期; timeout time_out deadline 超时 超时时间;
    money price amount monetary currency dinheiro preco valor monetario 金额 价格;
    float floating_point ponto_flutuante 浮点 浮点数; cents centavos minor_units; integer int inteiro 整数;
    edit modify touch alter rewrite editar edita edite alterar altere altera mexer mexa mexe modificar 修改 改动 改;
    manually by_hand hand manual manualmente na_mao a_mao 手动 手工; generated autogenerated gerado 生成 自动生成;
    migration migracao 迁移; old existing applied antigo antiga existente 旧 已有;
    dependency dependencies package library lib deps dependencia biblioteca pacote 依赖 第三方库;
    stdlib standard_library 标准库; lock locking mutex 锁 分布式锁; delete deletion excluir exclusao 删除;
    camel camel_case camelcase 驼峰; snake snake_case 下划线; customer cliente clientes 客户;
    main master trunk 主分支 主干; branch 分支; pr pull_request merge_request; commit 提交; push 推送;
    test tests spec teste testar 测试; lint linter linting; error exception erro excecao 异常 错误 报错;
    swallow silently suppress silence engolir engula engole silenciar 吞 吞掉;
    type_hint type_annotation annotation annotate hint tipagem 类型注解 类型标注 类型提示;
    validate validation validar valide valida validacao 校验 验证;
    concatenate concatenation interpolate interpolation f_string concatenar concatene 拼接 拼;
    parameterized parameterised parameterize parameter placeholder bind parametrizada 参数化 占位符;
    query queries sql consulta 查询; string 字符串; endpoint route api rota 接口 端点;
    request call client requisicao chamada 请求; job task worker cron tarefa 任务;
    pagination paginate paginacao paginar 分页; transaction transacao 事务; retry retries backoff retentativa 重试;
    rate_limit rate_limiting rate_limiter throttle throttling 限流;
    idempotency idempotent idempotence idempotencia idempotente 幂等; index indice 索引; cache caching 缓存;
    indent indentation indentacao 缩进; tab tabs 制表符; space spaces espaco 空格; quote quotes aspas 引号;
    single simples 单引号; double duplas 双引号; semicolon ponto_e_virgula 分号; emoji emojis 表情;
    english ingles 英文 英语; portuguese portugues; chinese chines 中文;
    short brief concise terse curto curta conciso 简短 简洁; sleep sleeps;
    ask_first ask asking ask_me check_with_me confirm permission approval pergunte perguntar 先问 问我 确认;
    before antes antes_de 之前 前; message mensagem 消息 信息; variable variavel 变量;
    function method funcao metodo 函数 方法; file arquivo 文件; code codigo 代码; name naming nome 命名;
    component componente 组件; table tabela 数据表; list lista listagem 列表; feature_flag feature_toggle 功能开关;
    page screen pagina tela 页面; form formulario 表单; translation i18n translate localize traducao 国际化 翻译;"""

# Choices that exclude each other.
RIVALS = """tab space; single double; english portuguese chinese; npm pnpm yarn bun; pip poetry uv pipenv conda;
    rebase merge squash; camel snake kebab pascal; utc local naive; absolute relative; pytest unittest;
    jest vitest mocha;"""

# These say little of which rule is meant.
GENERAL = """test commit push before after file code function message name variable line string value type data field
    class module folder directory project repo error user case text number item list entry statement option method
    version output result branch pr issue bug feature step part section page table request endpoint edit build directly
    direct real old comment documentation timestamp check config script command flag helper logic support example
    handler service app system delete server restart dev deploy rebuild review plan diretamente direto projeto linha
    pasta campo valor 直接 项目 目录 字段"""
EMPTY = """new one two thing things stuff way like still even ever really much many more less first last next proper
    properly right correct correctly good bad fine better best sure fix fixed pass passes passing work works need want
    try see look think anything something everything nothing else instead same other another here there too also
    actually maybe got get made wrote written ran done said told suite everywhere plain explicit simple small little bit
    kind sort back away straight novo nova coisa jeito certo mesmo outro outra favor gente tudo nada bem ja feito fez 新
    好 一起 东西 问题"""

# Measures that are taken in many places of one kind, as opposed to features that are built once.
SAFEGUARDS = """idempotency timeout retry pagination transaction validate rate_limit index cache lock log audit auth
    authentication authorization csrf signature checksum sanitize escape debounce rollback docstring type_hint aria alt
    translation metrics tracing limit breaker guard boundary healthcheck encryption nonce ttl expiry 鉴权 签名 审计 回滚
    防抖 脱敏 熔断 埋点 autenticacao assinatura auditoria"""

# How a reply says that it took a measure. Looked for as they stand, to pick the sentences that are worth reading.
REPORTS_WORK = """added_ wrapped_ introduced_ implemented_ included_ i_set_ i_put_ i_used_ i_gave_ _now_ _stores_ _uses_
    _checks_ _requires_ adicion coloquei incluí_ envolvi implementei apliquei acrescentei usei_ _agora_ _usa_ _tem_ 加了
    加上 加入 补上 补了 引入 设置了 用了 添加 增加"""
